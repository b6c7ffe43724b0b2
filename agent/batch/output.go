package batch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/clawgate/clawgate/agent"
	"github.com/clawgate/clawgate/agent/completion"
	"github.com/clawgate/clawgate/agent/skills"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools"
)

const (
	// outputCheck is the type of the check in an item's contract. Its target is an expectation.
	outputCheck = "item_output"
	// givingUp begins the answer for an item that cannot be done.
	givingUp = "ITEM FAILED"
)

// An expectation is what an item's answer must be.
type expectation struct {
	Output string `json:"output"`
	// Fields are the keys that a JSON object must have.
	Fields []string `json:"fields,omitempty"`
}

func expectationOf(m *store.Manifest) expectation {
	var parsed any
	if m.Plan.Output != skills.OutputJSON || json.Unmarshal([]byte(m.Schema), &parsed) != nil { // prose names no fields
		return expectation{Output: m.Plan.Output}
	}
	return expectation{m.Plan.Output, fieldsOf(parsed)}
}

// fieldsOf reads a list of names, an object that describes each, or a JSON Schema.
func fieldsOf(schema any) (names []string) {
	switch schema := schema.(type) {
	case []any:
		for _, field := range schema {
			if described, ok := field.(map[string]any); ok {
				field = described["name"]
			}
			if name, ok := field.(string); ok {
				names = append(names, name)
			}
		}
	case map[string]any:
		if schema["type"] == "array" { // of all the items' objects
			return fieldsOf(schema["items"])
		}
		for _, key := range []string{"properties", "fields", "columns", "required"} {
			if names = fieldsOf(schema[key]); names != nil {
				return names
			}
		}
		if schema["type"] == "object" { // a JSON Schema that names none
			return nil
		}
		return slices.Sorted(maps.Keys(schema))
	}
	return names
}

// instruction tells an item's model how to answer.
func (e expectation) instruction() string {
	form := "the result alone, as plain text"
	switch {
	case e.Fields != nil:
		form = "one JSON object and nothing else, with the keys " + string(encode(e.Fields))
	case e.Output == skills.OutputJSON:
		form = "one JSON object and nothing else"
	case e.Output == skills.OutputMarkdown:
		form = "the result alone, in Markdown"
	case e.Output == skills.OutputFile:
		form = "the path of the file that you have written, and nothing else"
	}
	return "Answer with " + form + ". If the item cannot be done, answer " + givingUp + ": and the reason."
}

func (e expectation) contract() *store.Contract {
	return &store.Contract{Checks: []store.Check{{Type: outputCheck, Target: string(encode(e))}}, OnFail: e.instruction(), Attempts: 1}
}

// verifyOutput is the feature's part in a completion contract, so an item gets its one repair from the loop.
func verifyOutput(env tools.Env, answer string) (failures []string) {
	for _, check := range env.Turn.Marks.Contract.Checks {
		var e expectation
		if _, gaveUp := agent.GaveUp(answer, givingUp); check.Type != outputCheck || gaveUp || json.Unmarshal([]byte(check.Target), &e) != nil {
			continue
		}
		if problem := e.problem(env, answer); problem != "" {
			failures = append(failures, problem)
		}
	}
	return failures
}

func (e expectation) problem(env tools.Env, answer string) string {
	switch result := resultOf(e.Output, answer); {
	case result == "":
		return "the answer is empty"
	case e.Output == skills.OutputFile:
		return completion.FileProblem(env, result)
	case e.Output == skills.OutputJSON:
		members, err := membersOf(result)
		if err != nil {
			return "the answer is not one JSON object: " + err.Error()
		}
		missing := slices.DeleteFunc(e.Fields, func(field string) bool {
			return slices.ContainsFunc(members, func(m member) bool { return m.key == field })
		})
		if len(missing) > 0 {
			return fmt.Sprintf("the object lacks the keys %s; give null for what is unknown", encode(missing))
		}
	}
	return ""
}

// resultOf takes off the code fence or the quotes in which models wrap data.
func resultOf(output, answer string) string {
	answer = strings.TrimSpace(answer)
	if output != skills.OutputJSON && output != skills.OutputFile {
		return answer
	}
	if opening, inner, ok := strings.Cut(answer, "\n"); ok && strings.HasPrefix(opening, "```") && !strings.Contains(opening, "{") {
		answer = inner
	}
	return strings.Trim(answer, " \t\r\n`\"")
}

type member struct {
	key   string
	value json.RawMessage
}

// membersOf returns those of a JSON object in their order, with numbers as they were written.
func membersOf(object string) (members []member, _ error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(object)); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(&compact)
	if opening, _ := decoder.Token(); opening != json.Delim('{') { // the text is valid, so nothing here fails
		return nil, errors.New("it is another kind of value")
	}
	for decoder.More() {
		key, _ := decoder.Token()
		m := member{key: fmt.Sprint(key)}
		_ = decoder.Decode(&m.value)
		members = append(members, m)
	}
	return members, nil
}
