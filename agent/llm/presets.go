package llm

import "github.com/clawgate/clawgate/internal/locale"

// A Preset is a provider or a local server. None names a model, since those change too often.
type Preset struct {
	Name, Title, BaseURL string
	// Variable usually holds a hosted provider's key, which is made at KeysAt.
	Variable, KeysAt string
	// Advice is for a local server, whose name is also that of its dialect.
	Advice string
	// Window is the least that a local server may be running with.
	Window int
}

// Presets returns those that setting up offers. The last has no address.
func Presets() []Preset {
	return []Preset{
		{Name: "openai", Title: "OpenAI", BaseURL: "https://api.openai.com/v1", Variable: "OPENAI_API_KEY", KeysAt: "platform.openai.com"},
		{Name: "deepseek", Title: "DeepSeek", BaseURL: "https://api.deepseek.com", Variable: "DEEPSEEK_API_KEY", KeysAt: "platform.deepseek.com"},
		{Name: "anthropic", Title: "Claude", BaseURL: "https://api.anthropic.com/v1", Variable: "ANTHROPIC_API_KEY", KeysAt: "platform.claude.com"},
		{Name: "gemini", Title: "Google Gemini", BaseURL: "https://generativelanguage.googleapis.com/v1beta/openai", Variable: "GEMINI_API_KEY", KeysAt: "aistudio.google.com"},
		{Name: "openrouter", Title: "OpenRouter", BaseURL: "https://openrouter.ai/api/v1", Variable: "OPENROUTER_API_KEY", KeysAt: "openrouter.ai"},
		{Name: "dashscope", Title: locale.Phrase("Qwen, in China"), BaseURL: "https://dashscope.aliyuncs.com/compatible-mode/v1", Variable: "DASHSCOPE_API_KEY", KeysAt: "Alibaba Cloud's Model Studio"},
		{Name: "dashscope-intl", Title: locale.Phrase("Qwen, elsewhere"), BaseURL: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", Variable: "DASHSCOPE_API_KEY", KeysAt: "Alibaba Cloud's Model Studio"},
		{Name: "ollama", Title: locale.Phrase("Ollama, on your machine"), BaseURL: "http://localhost:11434/v1", Window: ollamaWindow,
			Advice: locale.Phrase("Ollama silently drops what does not fit its window, which is often 4096 tokens. Longer work needs more: start it with OLLAMA_CONTEXT_LENGTH=32768.")},
		{Name: "lmstudio", Title: locale.Phrase("LM Studio, on your machine"), BaseURL: "http://localhost:1234/v1", Advice: locale.Phrase("Start LM Studio's server, on its Developer tab.")},
		{Name: "llamacpp", Title: locale.Phrase("llama.cpp, on your machine"), BaseURL: "http://localhost:8080/v1", Advice: locale.Phrase("Start llama-server with --jinja. Some builds listen on port 9931.")},
		{Name: "vllm", Title: locale.Phrase("vLLM, on your machine"), BaseURL: "http://localhost:8000/v1", Advice: locale.Phrase("Start vLLM with --enable-auto-tool-choice and --tool-call-parser.")},
		{Name: "other", Title: "any OpenAI-compatible server"},
	}
}

// Hosted reports whether it is a provider that needs a key.
func (p Preset) Hosted() bool { return p.Variable != "" }

// Local reports whether it is a server that people run themselves.
func (p Preset) Local() bool { return p.Advice != "" }
