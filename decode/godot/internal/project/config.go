package project

import "fmt"

// Config is what a synchronizer sends. Each kind of message has its own list of property paths.
type Config struct {
	Spawn, Always, OnChange []string
}

// parseConfig reads the properties of a SceneReplicationConfig.
func parseConfig(properties map[string]string) *Config {
	const never, always, onChange = "0", "1", "2"
	config := &Config{}
	for i := 0; ; i++ {
		get := func(key string) string { return properties[fmt.Sprintf("properties/%d/%s", i, key)] }
		if get("path") == "" {
			return config
		}
		property := firstString(get("path"))
		if get("spawn") != "false" {
			config.Spawn = append(config.Spawn, property)
		}
		// Older files have two flags in place of the mode.
		mode := get("replication_mode")
		switch {
		case mode != "":
		case get("watch") == "true":
			mode = onChange
		case get("sync") == "false":
			mode = never
		default:
			mode = always
		}
		switch mode {
		case always:
			config.Always = append(config.Always, property)
		case onChange:
			config.OnChange = append(config.OnChange, property)
		}
	}
}
