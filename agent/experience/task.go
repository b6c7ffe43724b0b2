package experience

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/clawgate/clawgate/internal/locale"
	"github.com/clawgate/clawgate/internal/text"
	"github.com/clawgate/clawgate/store"
	"github.com/clawgate/clawgate/tools/profile"
)

// The signatures.
var (
	githubWork       = locale.Phrase("GitHub work")
	literatureReview = locale.Phrase("literature review")
	cleanUp          = locale.Phrase("directory clean-up")
	batchJob         = locale.Phrase("batch job")
	coding           = locale.Phrase("coding")
	webResearch      = locale.Phrase("web research")
	fileProcessing   = locale.Phrase("file processing")
	skillUse         = locale.Phrase("use of a skill")
)

// The object types.
var (
	pullRequest = locale.Phrase("pull request")
	issue       = locale.Phrase("issue")
	paper       = locale.Phrase("paper")
	spreadsheet = locale.Phrase("spreadsheet")
	document    = locale.Phrase("document")
	image       = locale.Phrase("image")
	code        = locale.Phrase("source code")
	webPage     = locale.Phrase("web page")
	folder      = locale.Phrase("folder")
	file        = locale.Phrase("file")
	skill       = locale.Phrase("skill")
)

var requestWords = sync.OnceValue(func() *profile.Lexicon {
	return profile.NewLexicon([]profile.Topic{
		{Name: "delete", English: "delete deleting remove removing clean cleaning cleanup tidy purge prune wipe erase clear rm", Chinese: "删 清理 清空 清除 移除"},
		{Name: "overwrite", English: "overwrite overwriting replace replacing rename renaming move", Chinese: "覆盖 替换 重命名 改名 移动"},
		{Name: "bulk", English: "batch bulk each every all", Chinese: "批量 批处理 逐个 每个 每份 每篇 所有 全部"},
		{Name: "process", English: "convert extract summarise summarize merge split translate parse read analyse analyze edit update fill sort export format process compare", Chinese: "转换 转成 提取 总结 汇总 合并 拆分 翻译 解析 读 分析 编辑 修改 更新 填写 排序 导出 整理 处理 统计 对比"},
		{Name: "review", English: "review survey", Chinese: "综述 评述"},
		{Name: "research", English: "search research investigate browse google", Chinese: "搜索 搜一 查一 查查 调研 检索"},
		{Name: "develop", English: "debug refactor fix compile implement", Chinese: "调试 重构 修复 编译 实现"},
		{Name: "github", English: "github gh"},
		{Name: "negation", English: "not never don dont doesn shouldn mustn undo restore recover", Chinese: "不要 不用 不能 不许 别删 别动 别清 别改 勿 撤销 恢复"},
		{Name: pullRequest, English: "pr pull", Chinese: "拉取请求 合并请求"},
		{Name: issue, English: "issue", Chinese: "议题 工单"},
		{Name: paper, English: "paper literature arxiv", Chinese: "论文 文献", Extensions: "bib"},
		{Name: spreadsheet, English: "spreadsheet sheet workbook excel xlsx csv", Chinese: "表格 报表 工作表 工作簿 台账", Extensions: "xls xlsm tsv"},
		{Name: document, English: "document pdf docx report contract invoice resume", Chinese: "文档 报告 合同 发票 简历", Extensions: "doc"},
		{Name: image, English: "image photo picture screenshot", Chinese: "图片 照片 截图", Extensions: "png jpg jpeg gif webp"},
		{Name: code, English: "code script repo repository bug function", Chinese: "代码 脚本 仓库 函数", Extensions: "py go js ts rs java c cpp sh"},
		{Name: webPage, English: "web website webpage url online internet", Chinese: "网页 网站 网址 网上 上网"},
		{Name: folder, English: "folder subfolder directory directories dir workspace", Chinese: "目录 文件夹 工作区"},
		{Name: file, English: "file log attachment", Chinese: "文件 日志 附件", Extensions: "txt md json yaml yml xml tmp bak zip"},
	}...)
})

// A task is what fixed rules make of a request. The zero task is one of no known kind.
type task struct {
	signature, object string
	// risky says that it deletes, overwrites or works in bulk, and doubtful that it could be read another way.
	risky, doubtful bool
}

// requestRead is how many characters at each end of a message are read. What lies between is pasted material.
const requestRead = 1000

func taskOf(m store.Message) task {
	words := text.Head(m.Text, requestRead)
	rest := m.Text[len(words):]
	end := text.Tail(rest, requestRead)
	words = withoutPaths(words + end)
	for _, attachment := range m.Attachments {
		words += " file " + path.Ext(attachment.Name)
	}
	found := requestWords().Find(words)
	if len(found) == 0 {
		return task{}
	}
	has := func(topic string) bool { return found[topic] != "" }
	among := func(topics ...string) []string {
		return slices.DeleteFunc(topics, func(topic string) bool { return !has(topic) })
	}
	// Folders and files hold the other types, so they count only without those, and are no rivals to them.
	rivals := among(paper, spreadsheet, document, image, code, webPage)
	objects, stored := slices.Concat(rivals, among(folder, file)), has(folder) || has(file)
	changes := has("delete") || has("overwrite")

	var t task
	switch {
	case has("github"):
		rivals = among(pullRequest, issue)
		t.signature, objects = githubWork, append(slices.Clip(rivals), code)
	case len(objects) == 0:
		return task{}
	case has(paper) && has("review") && !changes:
		t.signature = literatureReview
	case has("delete") && stored:
		t.signature = cleanUp
	case has("research") && !changes && (objects[0] == webPage || objects[0] == paper):
		t.signature = webResearch
	case has("develop") && objects[0] == code:
		t.signature = coding
	case !changes && !has("process"):
		return task{}
	case objects[0] == webPage:
		t.signature = webResearch
	case has("bulk"):
		t.signature = batchJob
	default:
		t.signature = fileProcessing
	}
	t.object, t.risky = objects[0], changes || has("bulk")
	t.doubtful = len(end) < len(rest) || has("negation") || len(rivals) > 1 || has("delete") && len(among("overwrite", "process", "develop")) > 0
	return t
}

var pathLike = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[!-~]*[/\\][\pL\pN!-~]*`) })

// withoutPaths puts the type of each path or address in its place, so that a folder named "papers" is no paper.
func withoutPaths(words string) string {
	if !strings.ContainsAny(words, `/\`) {
		return words
	}
	return pathLike().ReplaceAllStringFunc(words, func(match string) string {
		// Chinese goes on without a space, so words after the last ASCII character are the sentence's.
		end := strings.LastIndexFunc(match, func(r rune) bool { return r <= '~' }) + 1
		return " " + typeOfPath(strings.Trim(strings.ToLower(match[:end]), "\"'`()<>,;:?!")) + " " + match[end:]
	})
}

func typeOfPath(p string) string {
	p = strings.ReplaceAll(strings.TrimRight(p, "."), `\`, "/")
	onGitHub := strings.Contains(p, "github.com/")
	switch {
	case onGitHub && strings.Contains(p, "/issues"):
		return "github issue"
	case onGitHub && strings.Contains(p, "/pull"):
		return "github pull"
	case onGitHub:
		return "github"
	case strings.Contains(p, "://"):
		return "url"
	case path.Ext(p) != "":
		return "file " + path.Ext(p)
	case strings.IndexAny(p, "/~.") == 0 || strings.HasSuffix(p, "/") || strings.Contains(p, ":/"):
		return "folder"
	}
	return "" // such as "and/or"
}
