package dialog_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/clawgate/clawgate/tools"
	"github.com/clawgate/clawgate/tools/dialog"
	"github.com/clawgate/clawgate/tools/internal/tooltest"
)

func TestQuestionIsReturnedForTheLoopToAsk(t *testing.T) {
	got := tooltest.New(t, dialog.Tools()...).Run("user_input", tooltest.Args{
		"question": "Use " + tooltest.Secret + "?", "reason": "two keys", "requiredFor": "Decision",
		"options": []string{"yes", tooltest.Secret}, "resumeKey": "step-2",
	})
	want := &tools.Question{Text: "Use [secret]?", Reason: "two keys", RequiredFor: "decision", Options: []string{"yes", "[secret]"}}
	if got.Failed || !reflect.DeepEqual(got.Question, want) {
		t.Errorf("got %+v with %+v, want %+v", got, got.Question, want)
	}
}

func TestFinalAnswerIsMaskedButNeverCut(t *testing.T) {
	long := strings.Repeat("长", 2*tools.MaxResult)
	got := tooltest.New(t, dialog.Tools()...).Run("final_answer", tooltest.Args{"text": long + tooltest.Secret})
	if !got.Final || got.Text != long+"[secret]" {
		t.Errorf("final is %t, with %d bytes", got.Final, len(got.Text))
	}
}
