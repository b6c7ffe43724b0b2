package locale

import (
	"maps"
	"sync"
)

// The phrases of custom policies join the table when it is first needed.
func init() {
	others := chinese
	chinese = sync.OnceValue(func() map[string]string {
		table := others()
		maps.Copy(table, map[string]string{
			"the policy says so":                      "策略如此规定",
			"`%s` cannot be used: %s":                 "`%s` 无法使用：%s",
			"Every tool call is denied.":              "所有工具调用都会被拒绝。",
			"To go ahead, send `/policy %s confirm`.": "如要继续，请发送 `/policy %s confirm`。",

			"⚠️ With `%s` I run any command on the gateway's machine without asking. A hostile file or forwarded message could steer me into doing harm.": "⚠️ 在 `%s` 策略下，我会不经询问地在网关所在的机器上运行任何命令。恶意的文件或转发消息可能诱导我造成破坏。",

			"Commands still need approval: they run unasked only in an admin's direct chat, after `/policy %s confirm`.": "命令仍需批准：只有管理员在私聊中发送 `/policy %s confirm` 之后，命令才会不经询问地运行。",
		})
		return table
	})
}
