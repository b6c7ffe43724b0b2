package config

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
)

// ambient are the variables that the gateway, its commands and its MCP servers heed without being told to.
var ambient = []string{
	"CLAWGATE_NODE", "CLAWGATE_LOG_FORMAT", "PATH", "LANG", "LC_ALL", "TZ", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
}

// Variables returns the part of this process's environment that a gateway on a data directory would use.
func Variables(dir string) (map[string]string, error) {
	c, err := Read(dir)
	if err != nil {
		return nil, err
	}
	names := slices.Concat(ambient, c.Commands.PassEnv)
	if len(c.Models) == 0 {
		names = append(names, envBaseURL, envModel)
	}
	c.FillFromEnvironment()
	written, err := json.Marshal(c)
	for _, found := range regexp.MustCompile(`\$\{(?:env:)?([A-Za-z_]\w*)|\$([A-Z][A-Z0-9_]+)`).FindAllStringSubmatch(string(written), -1) {
		names = append(names, found[1]+found[2])
	}
	variables := map[string]string{}
	for _, name := range names {
		if value := os.Getenv(name); value != "" {
			variables[name] = value
		}
	}
	return variables, err
}
