package config

import (
	"encoding/json"

	"github.com/clawgate/clawgate/internal/strictjson"
)

// treeOf returns a value as JSON's maps, lists and scalars.
func treeOf(value any) (tree any, _ error) {
	written, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	err = strictjson.NewDecoder(written).Decode(&tree)
	return tree, err
}

// mapText replaces each text in a tree, in place. A list's items have the list's path.
func mapText(path string, node any, replace func(path, text string) string) any {
	switch node := node.(type) {
	case string:
		return replace(path, node)
	case []any:
		for i := range node {
			node[i] = mapText(path, node[i], replace)
		}
	case map[string]any:
		for key := range node {
			node[key] = mapText(strictjson.Join(path, key), node[key], replace)
		}
	}
	return node
}

// at returns the member of a tree that a key names, or nil.
func at(tree any, key Key) any {
	for _, name := range key {
		object, _ := tree.(map[string]any)
		tree = object[name]
	}
	return tree
}

// with sets the member that a key names, and makes the objects on the way to it. A nil value removes it.
func with(tree any, key Key, value any) any {
	if len(key) == 0 {
		return value
	}
	object, _ := tree.(map[string]any)
	if object == nil && value == nil {
		return tree
	}
	if object == nil {
		object = map[string]any{}
	}
	if object[key[0]] = with(object[key[0]], key[1:], value); object[key[0]] == nil {
		delete(object, key[0])
	}
	return object
}
