package view

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"slices"
)

const (
	tableSize     = 1 << 15
	maxAnchors    = 2048
	maxRepeats    = 3      // lines of one shape that may become anchors
	maxOddLines   = 256    // unmarked lines remembered for being the first of their shape
	maxCloseReads = 20_000 // lines searched for any marker; after that, for strong ones
	skeletonLead  = 6      // bytes at a line's start whose letters its skeleton keeps
)

// A shape is two hashes of a line. Its wording leaves out digits, hexadecimal
// ones too; its skeleton also leaves out nearly all letters, and so all names.
type shape struct{ wording, skeleton uint32 }

// A byte changes a hash by rotating it and mixing a code in; zero does neither.
var wordingCode, skeletonCode = func() (wording, skeleton [256]uint32) {
	for c := range uint32(256) {
		code := (c+1)*0x9E3779B1&^31 | 7
		switch lower := c | 0x20; {
		case c >= '0' && c <= '9', c >= 'a' && c <= 'f', c == ' ', c == '\n', c == '\r':
		case lower >= 'a' && lower <= 'z', c == '_', c == '-', c == '/', c == '.':
			wording[c] = code
		default:
			wording[c], skeleton[c] = code, code
		}
	}
	return wording, skeleton
}()

// shapeOf has no branch in its loops, since it sees every byte of the output.
func shapeOf(line []byte) shape {
	var wording, skeleton uint32
	lead := min(len(line), skeletonLead)
	for _, c := range line[:lead] {
		code := wordingCode[c]
		wording = rotate(wording, code) + code
	}
	skeleton = wording
	for _, c := range line[lead:] {
		code := wordingCode[c]
		wording = rotate(wording, code) + code
		code = skeletonCode[c]
		skeleton = rotate(skeleton, code) + code
	}
	return shape{wording * 0x9E3779B1, skeleton * 0x9E3779B1}
}

func rotate(hash, code uint32) uint32 { return bits.RotateLeft32(hash, int(code)) }

func slot(hash uint32) uint32 { return hash >> 17 }

// An anchor is a line that may explain a failure.
type anchor struct {
	offset  int64 // of its marker
	line    int
	kind    uint32 // a hash of its skeleton and its number of words
	shape   shape
	markers markerSet
	repeat  uint32 // it is the nth of its shape
	score   float64
}

// A survey is what one pass over the output learns, in bounded memory.
type survey struct {
	wordings [tableSize]struct {
		hash, count uint32
		markers     markerSet
	}
	skeletons                 [tableSize]uint32
	anchorsOf                 [tableSize]uint8 // by kind
	linesWith                 [64]uint32       // by kind of marker
	lines, closeReads         int
	newWordings, newSkeletons int
	marked, odd               []anchor
	exitReads                 int
	exits                     []exit
	sampled, passing          int // lines
}

func (v *View) survey(from int64) *survey {
	s := new(survey)
	v.eachBlock(from, v.Size, func(offset int64, block []byte) bool {
		hasRequests := listsRequests(block)
		for line := range bytes.Lines(block) {
			s.add(offset, line, hasRequests)
			offset += int64(len(line))
		}
		return true
	})
	s.weighExits()
	return s
}

// isUniform reports whether nearly all lines are of a few kinds.
func (s *survey) isUniform() bool { return s.newWordings*50 < s.lines }

func (s *survey) mostlyPasses() bool { return 2*s.passing > s.sampled && s.lines > 50 }

func (s *survey) add(offset int64, line []byte, amongRequests bool) {
	shape := shapeOf(line)
	var status markerSet
	if amongRequests {
		var code uint32
		status, code = failedRequest(line)
		shape.wording += code * 0x9E3779B1
		shape.skeleton += code * 0x9E3779B1
	}
	// A prime stride, so that no rhythm of the output hides from it.
	if s.lines++; s.sampled < 300 && s.lines%13 == 0 {
		if s.sampled++; reportsSuccess([]byte(Clean(string(line[:min(len(line), maxLine)])))) {
			s.passing++
		}
	}
	s.skeletons[slot(shape.skeleton)]++
	entry := &s.wordings[slot(shape.wording)]
	if entry.hash == shape.wording && entry.count > 0 {
		if entry.count++; entry.markers == 0 || entry.count > maxRepeats {
			return
		}
	} else {
		entry.hash, entry.count = shape.wording, 1
		s.newWordings++
	}
	oddRoom := maxOddLines
	if s.skeletons[slot(shape.skeleton)] == 1 {
		s.newSkeletons++
		oddRoom *= 2 // lines that differ only in names must not crowd it out
	}
	found := anchor{offset: offset, line: s.lines, shape: shape, repeat: entry.count}
	found.kind = shape.skeleton + uint32(bytes.Count(line, []byte(" ")))*0x85EBCA6B
	filter := &markers().anyStart
	if s.closeReads > maxCloseReads {
		filter = &markers().strongOnly
	}
	// Past the limit, a kind that has given many anchors gives no more.
	if (len(s.marked) < maxAnchors/8 || s.anchorsOf[slot(found.kind)] < 4*maxRepeats) && filter.passes(line) {
		var at int
		found.markers, at = markers().in(line)
		found.offset += int64(at)
		s.closeReads += 1 + len(line)/128
	}
	if s.exitReads < maxCloseReads/4 && (bytes.Contains(line, []byte("xit")) || bytes.Contains(line, []byte("non-zero"))) {
		s.noteExit(offset, line)
		s.exitReads++
	}
	found.markers |= status
	if entry.markers = found.markers; found.markers != 0 {
		s.addMarked(found)
	} else if len(s.odd) < oddRoom && !reportsSuccess(line) {
		s.odd = append(s.odd, found)
	}
}

func (s *survey) addMarked(found anchor) {
	for i := range markerKinds {
		s.linesWith[i] += uint32(found.markers >> i & 1)
	}
	if count := &s.anchorsOf[slot(found.kind)]; *count < math.MaxUint8 {
		*count++
	}
	if len(s.marked) == maxAnchors {
		s.marked = s.rank(s.marked)[:maxAnchors/2]
	}
	s.marked = append(s.marked, found)
}

// rarity falls from 1, slowly, as something is seen more often.
func rarity(count uint32) float64 { return 1 / (1 + math.Log2(float64(max(count, 1)))/2) }

func (s *survey) rarityOf(shape shape) float64 {
	count := uint32(1)
	if entry := s.wordings[slot(shape.wording)]; entry.hash == shape.wording {
		count = entry.count
	}
	return rarity(count) * (0.4 + 0.6*rarity(s.skeletons[slot(shape.skeleton)]))
}

// anchors returns the lines worth showing, the best first.
func (s *survey) anchors() []anchor {
	// An odd line stands out only where most lines are alike.
	if s.newWordings*4 > s.lines && s.newSkeletons*20 > s.lines && s.lines > 100 {
		return s.rank(s.marked)
	}
	odd := slices.DeleteFunc(s.odd, func(a anchor) bool { return s.rarityOf(a.shape) < 0.6 })
	return s.rank(append(s.marked, odd...))
}

func (s *survey) rank(anchors []anchor) []anchor {
	slices.SortFunc(anchors, func(a, b anchor) int { return cmp.Compare(a.offset, b.offset) })
	var seen markerSet
	ofKind := map[[2]uint64]int{}
	for i := range anchors {
		a := &anchors[i]
		a.score = max(a.markers.weigh(&s.linesWith), 0.6) * (0.25 + 0.75*s.rarityOf(a.shape)) / float64(a.repeat)
		if a.markers&^seen != 0 {
			a.score *= 1.15 // later failures tend to follow from the first of a kind
		}
		seen |= a.markers
		// Many lines of one kind must not crowd out the one that differs.
		kind := [2]uint64{uint64(a.markers), uint64(a.kind)}
		a.score *= s.urgency(a.line) / (1 + 0.1*float64(ofKind[kind]))
		ofKind[kind]++
	}
	slices.SortStableFunc(anchors, func(a, b anchor) int { return cmp.Compare(b.score, a.score) })
	return anchors
}
