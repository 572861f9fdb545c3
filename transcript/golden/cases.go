package golden

import (
	"encoding/xml"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func findCases(paths []string) (cases []string, err error) {
	seen := map[string]bool{}
	for _, root := range paths {
		found, err := casesUnder(root)
		if err != nil {
			return nil, err
		}
		if found == nil {
			return nil, fmt.Errorf("%s: no case; a case is a transcript NAME.txt or a recording NAME.xml", root)
		}
		for _, path := range found {
			if !seen[path] {
				cases, seen[path] = append(cases, path), true
			}
		}
	}
	return cases, nil
}

func casesUnder(root string) (cases []string, err error) {
	info, err := os.Stat(root)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		if hasExtension(root, ".txt") || hasExtension(root, ".xml") {
			cases = append(cases, filepath.Clean(root))
		}
		return cases, nil
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch path := filepath.Join(root, name); {
		case err != nil:
			return err
		case entry.IsDir() && hasExtension(name, ".files"):
			return fs.SkipDir
		case !entry.IsDir() && (hasExtension(name, ".txt") || hasExtension(name, ".xml") && isRecording(path)):
			cases = append(cases, path)
		}
		return nil
	})
	return cases, err
}

// isRecording tells a recording from other XML by its first element.
func isRecording(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return true // its replay reports the error
	}
	defer file.Close()
	for decoder := xml.NewDecoder(file); ; {
		token, err := decoder.Token()
		if root, ok := token.(xml.StartElement); ok || err != nil {
			hasVersion := slices.ContainsFunc(root.Attr, func(attr xml.Attr) bool { return attr.Name.Local == "version" })
			return root.Name.Local == "recording" && hasVersion
		}
	}
}

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }
