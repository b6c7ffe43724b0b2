package locale

import "sync"

var chinese = sync.OnceValue(func() map[string]string {
	return map[string]string{}
})
