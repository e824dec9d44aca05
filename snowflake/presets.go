package snowflake

import (
	"slices"
	"time"
)

const (
	defaultEpochMs = 1577836800000 // 2020-01-01
	twitterEpochMs = 1288834974657
)

type preset struct {
	name   string
	layout Layout
}

var twitterFields = []Field{{"time", 41}, {"datacenter", 5}, {"worker", 5}, {"sequence", 12}}

// presets describe IDs that people have stored, so an entry never changes. New
// ones go last, since a layout with several names is printed by its first.
var presets = []preset{
	newPreset("default", defaultEpochMs, time.Millisecond, []Field{{"time", 41}, {"region", 5}, {"worker", 5}, {"sequence", 12}}),
	newPreset("js", defaultEpochMs, time.Millisecond, []Field{{"time", 41}, {"worker", 5}, {"sequence", 7}}),
	newPreset("millis", 1560000000000, time.Millisecond, []Field{{"time", 41}, {"sequence", 12}, {"machine", 10}}),
	newPreset("seconds", 1560000000000, time.Second, []Field{{"time", 31}, {"sequence", 22}, {"machine", 10}}),
	newPreset("laravel", 1640995200000, time.Millisecond, []Field{{"time", 41}, {"datacenter", 5}, {"worker", 5}, {"sequence", 12}}),
	newPreset("twitter", twitterEpochMs, time.Millisecond, twitterFields),
	newPreset("leaf", twitterEpochMs, time.Millisecond, []Field{{"time", 41}, {"worker", 10}, {"sequence", 12}}),
	newPreset("bwmarrin", twitterEpochMs, time.Millisecond, []Field{{"time", 41}, {"node", 10}, {"sequence", 12}}),
	newPreset("sonyflake", 1409529600000, 10*time.Millisecond, []Field{{"time", 39}, {"sequence", 8}, {"machine", 16}}),
	newPreset("discord", 1420070400000, time.Millisecond, []Field{{"time", 42}, {"worker", 5}, {"process", 5}, {"sequence", 12}}),
	newPreset("instagram", 1314220021721, time.Millisecond, []Field{{"time", 41}, {"shard", 13}, {"sequence", 10}}),
	newPreset("mastodon", 0, time.Millisecond, []Field{{"time", 48}, {"sequence", 16}}),
	newPreset("baidu", 1474300800000, time.Second, []Field{{"time", 29}, {"worker", 21}, {"sequence", 13}}),
	newPreset("cosid", 1577203200000, time.Millisecond, []Field{{"time", 41}, {"machine", 10}, {"sequence", 12}}),
	newPreset("katsubushi", 1420070400000, time.Millisecond, []Field{{"time", 41}, {"worker", 10}, {"sequence", 12}}),
	newPreset("mybatis-plus", twitterEpochMs, time.Millisecond, twitterFields),
	newPreset("hutool", twitterEpochMs, time.Millisecond, twitterFields),
	newPreset("yitter", 1582136402000, time.Millisecond, []Field{{"time", 51}, {"worker", 6}, {"sequence", 6}}),
}

func newPreset(name string, epochMs int64, tick time.Duration, fields []Field) preset {
	layout, err := NewLayout(time.UnixMilli(epochMs), tick, fields...)
	if err != nil {
		panic(err)
	}
	return preset{name, layout}
}

// DefaultLayout returns the layout drawn on [Layout].
func DefaultLayout() Layout { return presets[0].layout }

// Presets returns the layouts that [ParseLayout] knows by name, each once.
// [Layout.String] gives the names.
func Presets() []Layout {
	var layouts []Layout
	for _, p := range presets {
		if !slices.Contains(layouts, p.layout) {
			layouts = append(layouts, p.layout)
		}
	}
	return layouts
}

// PresetNames returns every name that [ParseLayout] knows. Several can name one
// layout: "mybatis-plus" and "hutool" are "twitter".
func PresetNames() []string {
	names := make([]string, len(presets))
	for i, p := range presets {
		names[i] = p.name
	}
	return names
}
