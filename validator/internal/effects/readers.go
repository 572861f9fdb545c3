package effects

import (
	"maps"
	"slices"
	"strings"
)

// This file is data: the command lines that provably change nothing.

const (
	systemFolders = "/bin /usr/bin /usr/local/bin /sbin /usr/sbin"
	harmlessSinks = "/dev/null /dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2"

	displayVariables = "LANG LANGUAGE TZ TERM COLUMNS LINES NO_COLOR CLICOLOR FORCE_COLOR GREP_COLORS GIT_OPTIONAL_LOCKS"
	// shellVariables steer bash itself, exported or not.
	shellVariables = `PATH ENV HOME PS4 CDPATH GLOBIGNORE EXECIGNORE POSIXLY_CORRECT SHELLOPTS HISTFILE TMPDIR
		RANDOM SRANDOM SECONDS OPTIND HISTCMD LINENO PWD`

	// tolerant programs have a check that can judge arguments which are not known.
	tolerant = "printf [ test"
)

var steeringVariables = map[string]string{
	"git": "GIT_EXTERNAL_DIFF GIT_TRACE GIT_TRACE2 GIT_TRACE2_EVENT",
	"tar": "TAR_OPTIONS",
}

// alwaysReads has the programs that write nothing and run nothing, whatever they are given.
var alwaysReads = func() map[string]bool {
	set := map[string]bool{}
	for name := range strings.FieldsSeq(`: true false echo cd pushd popd dirs pwd exit return break continue wait
		sleep type which whereis ls dir vdir cat tac nl head tail wc cut tr paste join comm fold fmt pr expand
		unexpand rev column seq expr factor numfmt grep egrep fgrep zgrep zcat bzcat xzcat diff cmp od hexdump hd
		strings stat du df free uptime nproc basename dirname realpath readlink namei printenv id whoami groups who w
		users logname tty uname arch locale getconf getent md5sum sha1sum sha224sum sha256sum sha384sum sha512sum
		shasum b2sum cksum sum base32 jq look cal ps pgrep pidof pstree lsof lscpu lsblk lsusb lspci lsmod lsattr
		getfacl findmnt netstat vmstat lsb_release sw_vers readelf size dpkg-query`) {
		set[name] = true
	}
	return set
}()

const toolchains = `python node npm npx pnpm yarn bun deno tsc ruby gem bundle perl php composer java javac gcc
	g++ cc clang make cmake rustc cargo rustup pip uv poetry git docker podman kubectl helm terraform curl wget
	bash zsh sqlite psql rg gh dotnet ffmpeg`

// versionFlags has the programs that take each flag, alone, for a question.
var versionFlags = map[string]string{
	"--version": toolchains,
	"-version":  "java javac ffmpeg",
	"-v":        "node npm pnpm yarn bun ruby perl php gcc docker tsc",
	"-V":        "python rustc cargo pip curl",
}

// anyOf returns verbs that share a usage.
func anyOf(names string, u usage, others map[string]usage) map[string]usage {
	verbs := map[string]usage{}
	maps.Copy(verbs, others)
	for name := range strings.FieldsSeq(names) {
		verbs[name] = u
	}
	return verbs
}

var (
	bare    = usage{operands: new(0)}
	shell   = usage{check: isPlainShell}
	awk     = usage{only: "F v", valued: "F v", check: isPlainAwk}
	test    = usage{check: isPlainTest}
	pip     = usage{only: "-", verbs: anyOf("list show freeze check", usage{never: "log python cache-dir"}, nil)}
	packed  = usage{needs: "c l t stdout list test", never: "o S rm"}
	listing = usage{only: "-", verbs: anyOf("ls list inspect", usage{}, nil)}
	docker  = usage{
		only: "-",
		verbs: anyOf("ps images logs inspect version info top port history diff", usage{}, map[string]usage{
			"image": listing, "container": listing, "volume": listing, "network": listing,
			"compose": {only: "f file p", valued: "f file p", verbs: anyOf("ps logs ls images top version", usage{}, nil)},
		}),
	}
)

var readers = map[string]usage{
	// What these run is a step of its own.
	"bash": shell, "sh": shell, "dash": shell,
	"env":     wrapper("i u 0 unset ignore-environment null", "u unset"),
	"command": wrapper("v V p", ""),
	"timeout": wrapper("k s v kill-after signal foreground preserve-status", "k s kill-after signal"),
	"nice":    wrapper("n", "n"),
	"stdbuf":  wrapper("i o e", "i o e"),
	"time":    wrapper("p v f", "f"),
	"xargs":   wrapper("0 r t n I L P d null no-run-if-empty max-args", "n I L P d max-args"),

	"printf": {check: func(args []string) bool { return len(args) > 0 && isPlainFormat(args[0]) }},
	"[":      test, "test": test,
	"read": {only: "r d n t", valued: "d n t", check: isPlainRead},
	"set":  {check: isPlainSet},
	"find": {check: isPlainFind},
	"sed":  {only: sedOptions, valued: "e expression", check: isPlainSed},
	"awk":  awk, "gawk": awk, "mawk": awk,
	"tar": {check: isTarListing},
	"tee": {check: func(args []string) bool { return len(args) == 0 || len(args) == 1 && listed(harmlessSinks, args[0]) }},

	"sort":     {never: "o T output compress-program temporary-directory", valued: "k t"},
	"uniq":     {operands: new(1), valued: "f s w"},
	"shuf":     {never: "o output"},
	"base64":   {never: "o output"},
	"iconv":    {never: "o output", valued: "f t"},
	"xxd":      {operands: new(1), only: "a b c g i l p s u", valued: "c g l s"},
	"tree":     {never: "o R"},
	"file":     {never: "C compile"},
	"date":     {check: isPlainDate},
	"less":     {only: "N R S F X r", check: isPlainPager},
	"more":     {only: "-", check: isPlainPager},
	"hostname": {operands: new(0), only: "f i I s d fqdn"},
	"rg":       {never: "pre hostname-bin"},
	"fd":       {never: "x X exec exec-batch", valued: "e t E d"},
	"yq":       {never: "i s inplace in-place split-exp"},
	"nm":       {never: "plugin"},
	"ss":       {never: "K D kill diag"},
	"mount":    {operands: new(0), only: "l"},
	"top":      {needs: "b"},
	"unzip":    {needs: "l t p", only: "l t p q v"},
	"gzip":     packed, "gunzip": packed, "xz": packed, "bzip2": packed,
	"crontab": {needs: "l", only: "l"},
	"dpkg":    {needs: "l L s S list listfiles status search", only: "l L s S list listfiles status search"},
	"apt":     {only: "-", verbs: anyOf("list show search policy", usage{only: "a installed upgradable"}, nil)},

	"journalctl": {only: "u n f b e x r k p unit lines since until no-pager follow priority", valued: "u n p"},
	"systemctl": {
		only:  "user no-pager",
		verbs: anyOf("status show cat is-active is-enabled list-units list-timers", usage{never: "H host"}, nil),
	},

	"go": {only: "-", verbs: map[string]usage{"version": {}, "env": {check: isPlainGoEnv}}},
	"npm": {
		only: "-",
		verbs: anyOf(
			"ls list root prefix explain why",
			usage{only: "g a l depth json all global omit long"},
			map[string]usage{
				"config": {only: "-", verbs: anyOf("get list", usage{only: "l json"}, nil)},
			},
		),
	},
	"pip": pip, "pip3": pip, "docker": docker, "podman": docker,
	"kubectl": {
		only:   "n namespace context",
		valued: "n namespace context",
		verbs: anyOf("get describe logs version top explain",
			usage{never: "kubeconfig profile profile-output cache-dir log-file log-dir"}, nil),
	},
	"git": {only: "C P no-pager no-optional-locks version", valued: "C", verbs: gitVerbs},
}

// wrapper is for a program whose own options end where the next command starts.
func wrapper(only, valued string) usage {
	return usage{check: func(args []string) bool {
		options, _ := split(args, valued, true)
		return !slices.ContainsFunc(options, func(o option) bool { return !listed(only, o.name) })
	}}
}

const (
	refFilters = "contains no-contains merged no-merged points-at"
	refListing = refFilters + " l i list sort format color no-color column no-column"
)

var (
	gitLog = usage{never: "output ext-diff"}

	gitVerbs = anyOf(
		`status log show diff diff-tree diff-index diff-files range-diff whatchanged shortlog blame annotate cherry
		rev-parse rev-list ls-files ls-tree cat-file describe name-rev merge-base for-each-ref show-ref show-branch
		count-objects check-ignore check-attr var version`,
		gitLog,
		map[string]usage{
			"grep": {never: "O open-files-in-pager"},
			// Without an option that lists, an operand would be a new name.
			"branch": {
				only: refListing + " a r v all remotes verbose show-current", valued: "sort format",
				needs: refFilters + " l list", operands: new(0),
			},
			"tag": {
				only:     refListing + " n 1 2 3 4 5 6 7 8 9",
				valued:   "sort format",
				needs:    refFilters + " l list",
				operands: new(0),
			},
			"config": {
				only:  "l z list get get-all get-regexp global local system show-origin show-scope name-only bool int",
				check: isConfigQuery,
			},
			"remote":       {only: "v verbose", verbs: map[string]usage{"": {}, "get-url": {}, "show": {}}},
			"stash":        {only: "-", verbs: anyOf("list show", gitLog, nil)},
			"reflog":       {never: gitLog.never, valued: "n", verbs: anyOf("show HEAD", gitLog, map[string]usage{"": {}})},
			"worktree":     {only: "-", verbs: anyOf("list", usage{}, nil)},
			"submodule":    {only: "-", verbs: anyOf("status", usage{}, map[string]usage{"": bare})},
			"notes":        {only: "-", verbs: anyOf("list show", usage{}, nil)},
			"symbolic-ref": {only: "q short quiet", operands: new(1)},
			"clean":        {needs: "n dry-run", only: "n d f x X e dry-run force exclude", valued: "e exclude"},
		},
	)
)
