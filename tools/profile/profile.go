// Package profile chooses which tools a model is offered, by fixed rules and
// without a model call. Profiles save room in prompts; they are not permissions.
package profile

import (
	"slices"
)

// The profiles that code selects by name.
const (
	Files = "files"
	Skill = "skill"
)

// A profile is a group of tools, with the signs that a message needs them. Each is a list of words.
type profile struct {
	name  string
	tools string
	// These are as in a [Topic].
	english, chinese, extensions string
}

// deliver comes with any work that can end in a file.
const deliver = " send_file manifest completion"

// A tool that is in no profile is always offered.
var profiles = []profile{
	{
		name: Files, tools: "write_file edit_file append_file grep glob cd" + deliver,
		english:    "file folder directory directories code script program repo repository bug debug compile refactor edit save attach attachment download grep python javascript chart plot zip",
		chinese:    "文件 目录 代码 脚本 程序 仓库 调试 编译 重构 编辑 保存 附件 下载 图表 画图 压缩",
		extensions: "txt md json jsonl yaml yml toml xml html css js ts py go rs java c cpp h sh sql log ini zip",
	},
	{
		name: "document", tools: "read_pdf read_word write_word write_file append_file" + deliver,
		english:    "pdf docx document report paper contract resume invoice manuscript thesis",
		chinese:    "文档 报告 论文 合同 简历 发票 文献 稿件 word",
		extensions: "pdf doc docx",
	},
	{
		name: "spreadsheet", tools: "read_excel write_excel write_file append_file" + deliver,
		english:    "excel xlsx csv spreadsheet sheet workbook",
		chinese:    "表格 报表 工作表 工作簿 台账",
		extensions: "xls xlsx xlsm csv tsv",
	},
	{
		name: "web", tools: "web_search web_fetch",
		english: "http https www web website webpage url link search google online internet browse news latest weather price",
		chinese: "网页 网站 网址 链接 搜索 搜一 查一 查查 上网 联网 新闻 最新 天气 价格 股价 汇率",
	},
	{
		name: "agents", tools: "spawn collaborate agent_catalog board_write board_read",
		english: "agent subagent delegate parallel collaborate debate team",
		chinese: "智能体 代理 并行 协作 辩论 团队 分工 委派",
	},
	{
		name: "usage", tools: "query_token_usage",
		english: "token usage quota",
		chinese: "用量 消耗 额度 令牌",
	},
	{
		name: "reminders", tools: "cron",
		english: "remind reminder schedule scheduled every daily weekly monthly hourly tomorrow tonight alarm timer job",
		chinese: "提醒 定时 每天 每周 每月 每小时 每隔 明天 今晚 闹钟 日程 分钟后 小时后",
	},
	{
		name: "notification", tools: "message",
		english: "notify alert forward broadcast announce",
		chinese: "通知 转告 转发 告警 发消息 广播",
	},
	{name: "mcp", tools: "mcp", english: "mcp"},
	{name: "knowledge", tools: "knowledge", english: "kb handbook", chinese: "知识库 资料库 手册"},
	{name: Skill, tools: deliver},
}

// For returns the profile to add when a tool is called that was not offered, or none.
func For(chosen map[string]string, tool string) map[string]string {
	if Offers(chosen, tool) {
		return nil
	}
	return map[string]string{profilesOf()[tool][0]: "a call of " + tool}
}

// Offers reports whether a tool is offered under the chosen profiles.
func Offers(chosen map[string]string, tool string) bool {
	names := profilesOf()[tool]
	return names == nil || slices.ContainsFunc(names, func(name string) bool { return chosen[name] != "" })
}
