package api

import "net/http"

// A model is an agent, as OpenAI's clients list it.
type model struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Created int64  `json:"created"`
	OwnedBy string `json:"owned_by"`
}

func (c *call) modelOf(agent string) model {
	return model{agent, "model", c.token.CreatedAt.Time().Unix(), "clawgate"}
}

func (c *call) listModels() error {
	models := []model{}
	for _, agent := range c.Agents.Available(chatOf(c.token.Person("")), c.token.Admin) {
		models = append(models, c.modelOf(agent.Name))
	}
	return c.send(http.StatusOK, map[string]any{"object": "list", "data": models})
}

func (c *call) getModel() error {
	agent, err := c.agent(c.token.Person(""), "model", c.r.PathValue("model"))
	if err != nil {
		return err
	}
	return c.send(http.StatusOK, c.modelOf(agent))
}
