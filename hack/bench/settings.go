package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

type settings struct {
	scenarios, contenders        []string
	releases, instances, checked int
	managerArgs                  []string
	idle, phaseTimeout           time.Duration
}

func parseSettings(args []string) (settings, error) {
	var parsed settings
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	scenarioList := flags.String("scenarios", strings.Join(slices.Sorted(maps.Keys(scenarios)), ","), "what to measure, separated by commas")
	contenderList := flags.String("contenders", floorName+","+managerName+","+helmName, "whom to measure, separated by commas")
	managerArgs := flags.String("manager-args", "", "extra arguments for the manager, separated by spaces")
	flags.IntVar(&parsed.releases, "releases", 200, "the number of releases")
	flags.IntVar(&parsed.instances, "instances", 1000, "the smaller number of instances in a composition")
	flags.IntVar(&parsed.checked, "checked", 5000, "the smaller number of instances in a check of CRD safety")
	flags.DurationVar(&parsed.idle, "idle", 30*time.Second, "how long to watch an idle controller for writes")
	flags.DurationVar(&parsed.phaseTimeout, "timeout", 15*time.Minute, "the limit for one phase of one contender")
	if err := flags.Parse(args); err != nil {
		return parsed, err
	}
	if parsed.releases < 1 || parsed.instances < 1 || parsed.checked < 2 {
		return parsed, errors.New("-releases and -instances must be at least 1, and -checked at least 2")
	}
	parsed.scenarios, parsed.contenders = strings.Split(*scenarioList, ","), strings.Split(*contenderList, ",")
	parsed.managerArgs = strings.Fields(*managerArgs)
	return parsed, errors.Join(checkNames("scenario", parsed.scenarios, scenarios), checkNames("contender", parsed.contenders, contenders))
}

func checkNames[T any](what string, names []string, known map[string]T) error {
	for _, name := range names {
		if _, ok := known[name]; !ok {
			return fmt.Errorf("unknown %s %q: choose from %s", what, name, strings.Join(slices.Sorted(maps.Keys(known)), ", "))
		}
	}
	return nil
}
