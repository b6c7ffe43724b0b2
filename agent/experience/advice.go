package experience

import (
	"slices"
	"strings"
	"sync"

	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/tools/profile"
)

// precautions are advised if a run made a call of one effect and, having seen its result, a call of another.
var precautions = []struct {
	first, then effect
	advice      string
}{
	{looks, deletes, locale.Phrase("Preview before deleting: list what would go, and check it against the request.")},
	{asks, deletes, locale.Phrase("Ask the person before deleting.")},
	{copies, deletes, locale.Phrase("Keep a copy before deleting.")},
	{deletes, looks, locale.Phrase("Check what is left after deleting.")},
	{looks, writes, locale.Phrase("Read what is there before writing.")},
	{asks, writes, locale.Phrase("Settle open questions with the person before writing.")},
	{copies, writes, locale.Phrase("Keep a copy before overwriting.")},
	{writes, looks, locale.Phrase("Read the result back after writing.")},
}

func precautionsIn(actions []action) (advice []string) {
	for _, p := range precautions {
		first := slices.IndexFunc(actions, func(a action) bool { return a.effect == p.first })
		follows := func(a action) bool { return a.effect == p.then && a.round > actions[first].round }
		if first >= 0 && slices.ContainsFunc(actions, follows) {
			advice = append(advice, p.advice)
		}
	}
	return advice
}

// failureRead is how many characters at each end of an error are searched for its cause.
const failureRead = 500

// causes are tried in order. Their signs are parts of an error, in lower case. One without advice teaches nothing.
var causes = []struct{ signs, advice string }{
	{"refused: this call was rejected", locale.Phrase("People have rejected this call: say what it will do and why, before asking for it.")},
	{"refused: the policy", locale.Phrase("The policy has denied this call: tell the person, and do not work around it.")},
	{"refused: |not run: the turn|there is no tool|gateway restarted|stopped before it finished", ""},
	{"was not run|the arguments", locale.Phrase("Its arguments have been wrong: follow the tool's schema exactly.")},
	{"old_text", locale.Phrase("The text to replace has not matched: read the file first, and copy the text exactly.")},
	{"exit code 127|command not found|no module named", locale.Phrase("A program or module has been missing: check that it is installed before relying on it.")},
	{"does not exist|no such file|there is no folder", locale.Phrase("Paths have turned out not to exist: list the folder first, and do not guess names.")},
	{"is a folder|is not a folder|is a directory|not a directory", locale.Phrase("Files and folders have been mixed up: check which one a path is.")},
	{"permission denied|read-only|not permitted", locale.Phrase("Access has been denied: stay in the workspace, and tell the person if that is not enough.")},
	{"timed out|out of time|takes longer", locale.Phrase("It has run out of time: work in smaller parts.")},
	{"over the limit|too large|too long|is over", locale.Phrase("The input has been too large: split it first.")},
	{"encoding|not plain text|binary file", locale.Phrase("Files have not been the text that was expected: check their type and encoding first.")},
	{"encrypted|damaged", locale.Phrase("Files have been damaged or encrypted: report those, and ask for another copy.")},
	{"http 429|too many|rate limit", locale.Phrase("The service has limited the rate: make fewer requests.")},
	{"site answered|could not be fetched|could not resolve|connection refused", locale.Phrase("The source has been unreachable: check the address, or use another source.")},
	{"", locale.Phrase("It has failed repeatedly: try it on one small case first, and read the error before trying again.")},
}

// adviceOn returns what to do about a failure, or nothing. The error only chooses the advice.
func adviceOn(failure string) string {
	failure = strings.ToLower(text.Head(failure, failureRead) + "\n" + text.Tail(failure, failureRead))
	for _, cause := range causes {
		for sign := range strings.SplitSeq(cause.signs, "|") {
			if strings.Contains(failure, sign) {
				return cause.advice
			}
		}
	}
	return ""
}

var checksFailed = locale.Phrase("Answers have failed the completion checks: make every required output before answering.")

// complaints are named by their advice. The first that a correction mentions counts, and the last is any correction.
var complaints = []profile.Topic{
	{Name: locale.Phrase("Results have been corrected for gaps: check that every item and field is covered."), English: "missed missing forgot skipped incomplete", Chinese: "漏 缺 不全"},
	{Name: locale.Phrase("Results have been corrected for their format: confirm the layout that is wanted before writing."), English: "format formatting layout column table heading", Chinese: "格式 排版 表头"},
	{Name: locale.Phrase("Results have been corrected for their language: write in the one that the person wants."), English: "language english chinese", Chinese: "语言 中文 英文"},
	{Name: locale.Phrase("Results have been corrected for their length: confirm how much detail is wanted."), English: "long short shorter longer verbose", Chinese: "太长 太短 啰嗦"},
	{Name: locale.Phrase("Results have been corrected: check them against the sources and the request before answering."), English: "wrong incorrect mistake redo", Chinese: "不对 错了 有误 错误 搞错 弄错 重做 重来"},
}

var complaintWords = sync.OnceValue(func() *profile.Lexicon { return profile.NewLexicon(complaints...) })

// correctionRead is how many characters of a message may show it to be a correction, which says so at once.
const correctionRead = 120

// adviceOnCorrection returns nothing if a message is no correction. Words of gaps make it one; those of form do not.
func adviceOnCorrection(message string) string {
	message = strings.ToLower(strings.TrimSpace(text.Head(message, correctionRead)))
	found := complaintWords().Find(message)
	general := complaints[len(complaints)-1].Name
	objects := slices.ContainsFunc([]string{"no,", "that's not", "that is not", "too ", "不是", "太长", "太短"}, func(start string) bool { return strings.HasPrefix(message, start) })
	if !objects && found[general] == "" && found[complaints[0].Name] == "" {
		return ""
	}
	for _, c := range complaints {
		if found[c.Name] != "" {
			return c.Name
		}
	}
	return general
}
