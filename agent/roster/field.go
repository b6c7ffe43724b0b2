package roster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools/policy"
)

// Limits, in characters or items.
const (
	maxName        = 40
	maxAvatar      = 12
	maxDescription = 300
	maxPersona     = 16_000
	maxAliases     = 10
	maxItems       = 1000
)

// The fields, by the names that people and models give them.
const (
	fieldDescription = "description"
	fieldAliases     = "aliases"
	fieldAvatar      = "avatar"
	fieldTools       = "allowed_tools"
	fieldOffersAll   = "offer_all_tools"
	fieldChats       = "available_to"
	fieldExecutor    = "executor"
	fieldModel       = "model"
	fieldAuxiliary   = "auxiliary_model"
	fieldEmbedding   = "embedding_model"
	fieldRoot        = "root"
	fieldPolicy      = "policy"
	fieldRecall      = "eager_recall"
	fieldPrompt      = "system_prompt"
	// These two change some of the chats, and leave the rest.
	fieldAllow    = "allow"
	fieldWithdraw = "withdraw"
)

// Values with a meaning of their own.
const (
	standard   = "default"
	none       = "none"
	here       = "here"
	everywhere = "*"
)

// set changes one field. Its error continues a sentence that starts with the field's name.
func (r *Roster) set(a *store.Agent, field, value string, from store.Chat) (err error) {
	switch field {
	case fieldDescription:
		a.Description, err = within(strings.Join(strings.Fields(value), " "), maxDescription)
	case fieldPrompt:
		a.Persona, err = within(unless(standard, value), maxPersona)
	case fieldAvatar:
		a.Avatar, err = within(unless(none, value), maxAvatar)
	case fieldAliases:
		a.Aliases, err = items(value, maxAliases)
	case fieldTools:
		a.Tools, err = r.toolList(value)
	case fieldChats:
		a.Chats, err = r.chats(nil, value, true, from)
	case fieldAllow, fieldWithdraw:
		a.Chats, err = r.chats(a.Chats, value, field == fieldAllow, from)
	case fieldExecutor:
		value, err = oneOf(value, "react", string(store.Naive), string(store.Plan))
		a.Executor = store.Executor(unless("react", value))
	case fieldModel:
		a.Model, err = oneOf(value, r.config.Models...)
	case fieldAuxiliary:
		a.Auxiliary, err = oneOf(value, r.config.Models...)
	case fieldEmbedding:
		a.Embedding, err = oneOf(value, r.config.Embedders...)
	case fieldOffersAll:
		a.OffersAll, err = flag(value)
	case fieldRecall:
		a.EagerRecall, err = flag(value)
	case fieldPolicy:
		a.Policy, err = r.policy(value)
	case fieldRoot:
		if a.Root = strings.ToLower(value); !isRoot(a.Root) {
			err = fmt.Errorf("must be one folder's name, of at most %d letters from a to z, digits, - and _", maxName)
		}
	default:
		var names []string
		for _, field := range fieldsOf(*a) {
			names = append(names, field.name)
		}
		err = fmt.Errorf("is not one of the fields: %s", strings.Join(names, ", "))
	}
	return err
}

type field struct{ name, value string }

// fieldsOf returns an agent's fields, written as they are to be given.
func fieldsOf(a store.Agent) []field {
	list := func(items []string) string { return cmp.Or(strings.Join(items, ", "), none) }
	toolList := "*"
	if a.Tools != nil {
		toolList = list(a.Tools)
	}
	chats := slices.Sorted(maps.Keys(a.Chats))
	for i, chat := range chats {
		if !a.Chats[chat] {
			chats[i] = "!" + chat
		}
	}
	return []field{
		{fieldDescription, a.Description}, {fieldAliases, list(a.Aliases)}, {fieldAvatar, cmp.Or(a.Avatar, none)},
		{fieldTools, toolList}, {fieldOffersAll, strconv.FormatBool(a.OffersAll)}, {fieldChats, list(chats)},
		{fieldExecutor, cmp.Or(string(a.Executor), "react")}, {fieldModel, cmp.Or(a.Model, standard)},
		{fieldAuxiliary, cmp.Or(a.Auxiliary, standard)}, {fieldEmbedding, cmp.Or(a.Embedding, standard)},
		{fieldRoot, a.Root}, {fieldPolicy, cmp.Or(a.Policy, standard)}, {fieldRecall, strconv.FormatBool(a.EagerRecall)},
		{fieldPrompt, cmp.Or(a.Persona, standard)},
	}
}

// sheet returns an agent's fields, one on each line. The ids of other chats are only for an admin's direct chat.
func sheet(a store.Agent, withChats bool) string {
	lines := []string{"name: " + a.Name, "disabled: " + strconv.FormatBool(a.Disabled)}
	for _, f := range fieldsOf(a) {
		if withChats || f.name != fieldChats {
			lines = append(lines, f.name+": "+f.value)
		}
	}
	return strings.Join(lines, "\n")
}

// ComesWithAnyList reports whether an agent has a tool that its list of tools does not name.
func ComesWithAnyList(tool string) bool { return tool == "load_tools" || tool == "context_ref" }

func (r *Roster) toolList(value string) ([]string, error) {
	entries, err := items(value, maxItems)
	if slices.Contains(entries, "*") {
		return nil, err
	}
	for _, entry := range entries {
		// A server's tools come and go.
		if !strings.Contains(entry, "__") && !ComesWithAnyList(entry) && !r.config.HasTool(entry) {
			return nil, fmt.Errorf("names %q, which is no tool", text.Excerpt(entry, maxName))
		}
	}
	return append([]string{}, entries...), err
}

// chats returns known with some chats made available or not. An entry after "!" gets the opposite.
func (r *Roster) chats(known map[string]bool, value string, available bool, from store.Chat) (map[string]bool, error) {
	entries, err := items(value, maxItems)
	changed := map[string]bool{}
	maps.Copy(changed, known)
	for _, entry := range entries {
		chat, opposite := strings.CutPrefix(entry, "!")
		channel, id, _ := strings.Cut(chat, ":")
		switch channel = strings.ToLower(channel); {
		case strings.EqualFold(chat, here):
			chat = from.Channel + ":" + from.Address
		case chat == everywhere:
		case id != "" && slices.Contains(r.config.Channels, channel):
			chat = channel + ":" + id
		default:
			return nil, fmt.Errorf("names %q, which is not here, *, CHANNEL:* or CHANNEL:ID; the channels are %s",
				text.Excerpt(entry, maxName), strings.Join(r.config.Channels, ", "))
		}
		if prefix, all := strings.CutSuffix(chat, "*"); all { // or an older, more exact entry would outweigh it
			maps.DeleteFunc(changed, func(key string, _ bool) bool { _, old := known[key]; return old && strings.HasPrefix(key, prefix) })
		}
		changed[chat] = available != opposite
	}
	return changed, err
}

func (r *Roster) policy(value string) (string, error) {
	name, valid := policy.ParseName(value)
	switch {
	case name == standard:
		return "", nil
	case !valid:
		return "", errors.New("is not the name of a policy")
	case name == policy.Unrestricted:
		return "", errors.New("cannot be unrestricted, which an admin confirms for one conversation with /policy")
	case !name.BuiltIn():
		if _, err := r.config.Policies.Load(name); err != nil {
			return "", fmt.Errorf("%s cannot be used: %w", name, err)
		}
	}
	return string(name), nil
}

// items splits a list at commas and spaces, and drops what it repeats.
func items(value string, most int) (list []string, _ error) {
	for item := range strings.FieldsFuncSeq(unless(none, value), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",，、;", r) }) {
		if !strings.Contains(item, ":") { // a chat's id keeps its case
			item = strings.ToLower(item)
		}
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
		if len(list) > most {
			return nil, fmt.Errorf("may have at most %d entries", most)
		}
	}
	return list, nil
}

// oneOf returns the choice that value names, or nothing for the default.
func oneOf(value string, choices ...string) (string, error) {
	if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, value) }); i >= 0 {
		return choices[i], nil
	}
	if unless(standard, value) == "" {
		return "", nil
	}
	return "", fmt.Errorf("must be one of %s", strings.Join(append(slices.Clip(choices), standard), ", "))
}

func flag(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "true", "on", "yes":
		return true, nil
	case "false", "off", "no":
		return false, nil
	}
	return false, errors.New("must be true or false")
}

func within(value string, most int) (string, error) {
	if utf8.RuneCountInString(value) > most {
		return "", fmt.Errorf("may have at most %d characters", most)
	}
	return value, nil
}

// unless returns value, or nothing if that is the word.
func unless(word, value string) string {
	if strings.EqualFold(value, word) {
		return ""
	}
	return value
}

func isName(name string) bool {
	odd := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Mark, unicode.Digit) && r != '-' && r != '_'
	}
	return name != "" && utf8.RuneCountInString(name) <= maxName && !strings.ContainsFunc(name, odd)
}

// isRoot reports whether a name in lower case is that of one folder, and of no other, on any file system.
func isRoot(name string) bool {
	return isName(name) && len(name) == utf8.RuneCountInString(name) && filepath.IsLocal(name)
}
