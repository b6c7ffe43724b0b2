package usage

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"strings"

	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/tools"
)

//go:embed query_token_usage.md
var description string

type arguments struct {
	Type  string `json:"type,omitempty" jsonschema:"today (default), total or range"`
	Start string `json:"start_date,omitempty" jsonschema:"YYYY-MM-DD"`
	End   string `json:"end_date,omitempty" jsonschema:"YYYY-MM-DD, inclusive; default today"`
}

func (a arguments) period() (Period, error) {
	switch kind := strings.ToLower(strings.TrimSpace(a.Type)); {
	case kind == "total":
		return Period{}, nil
	case kind == "today", kind+a.Start+a.End == "":
		return today(), nil
	case kind != "range" && kind != "":
		return Period{}, errors.New("type must be today, total or range")
	case strings.TrimSpace(a.Start) == "":
		return Period{}, errors.New("a range needs start_date, as YYYY-MM-DD")
	}
	return ParsePeriod(a.Start, cmp.Or(strings.TrimSpace(a.End), string(today().To)))
}

func (u usage) tool() *tools.Tool {
	tool := tools.Tool{Name: "query_token_usage", Description: description, Reach: tools.Local, Replayable: true}
	return tools.New(tool, arguments{}, func(_ context.Context, env tools.Env, a arguments) (tools.Result, error) {
		period, err := a.period()
		if err != nil {
			return tools.Result{}, err
		}
		t := env.Turn
		report, err := u.report(u.store.Reader, viewer{t.Task.Requester, t.Conversation.Chat, t.ByAdmin}, period, locale.English)
		return tools.Result{Text: report}, err
	})
}
