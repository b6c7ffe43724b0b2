package llm

// Defaults returns the context window and the most output tokens that each hold if that setting alone is left out.
func (c Config) Defaults() (window, outputCap int) {
	c.MaxOutputTokens = 0
	outputCap = c.outputCap()
	c.ContextWindow = 0
	return c.window(), outputCap
}
