package main

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"text/tabwriter"
	"time"
)

const (
	installPhase = "install"
	idlePhase    = "idle"
	upgradePhase = "upgrade"
	deletePhase  = "delete"
)

// fleetResults holds measurements by contender, then by phase.
type fleetResults map[string]map[string]measurement

// runFleet installs, upgrades and deletes many small releases.
func runFleet(ctx context.Context, settings settings, out io.Writer) ([]target, error) {
	results := fleetResults{}
	for _, name := range settings.contenders {
		fmt.Fprintf(out, "Measuring %s...\n", name)
		err := inArena(ctx, settings, name, func(arena *arena, contender contender) (err error) {
			results[name], err = measureFleet(ctx, arena, contender)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return results.targets(), results.print(out, settings)
}

func measureFleet(ctx context.Context, arena *arena, contender contender) (map[string]measurement, error) {
	releases := make([]string, arena.settings.releases)
	for i := range releases {
		releases[i] = fmt.Sprintf("release-%04d", i)
	}
	older, newer := versionLabel+"="+arena.older.version, versionLabel+"="+arena.newer.version
	phases := []struct {
		name     string
		work     func(context.Context) error
		selector string // afterwards, this many objects of each kind match it
		objects  int
	}{
		{installPhase, func(ctx context.Context) error { return contender.install(ctx, releases, arena.older) }, older, len(releases)},
		{idlePhase, func(ctx context.Context) error { return idle(ctx, arena.settings.idle) }, older, len(releases)},
		{upgradePhase, func(ctx context.Context) error { return contender.upgrade(ctx, releases, arena.newer) }, newer, len(releases)},
		{deletePhase, func(ctx context.Context) error { return contender.uninstall(ctx, releases) }, versionLabel, 0},
	}

	footprint := contender.footprint()
	// The requests of its start are no part of the first phase.
	if _, err := arena.settledRequests(ctx, footprint.user); err != nil {
		return nil, err
	}
	results := map[string]measurement{}
	for _, phase := range phases {
		if phase.name == idlePhase && len(footprint.controllers) == 0 {
			continue
		}
		result, err := arena.measure(ctx, footprint, phase.work)
		if err == nil {
			err = arena.expectObjects(ctx, phase.selector, phase.objects)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", phase.name, err)
		}
		results[phase.name] = result
	}
	return results, nil
}

func idle(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r fleetResults) targets() []target {
	manager, ok := r[managerName]
	if !ok {
		return nil
	}
	var targets []target
	if ratio, ok := r.timesTheFloor(managerName, installPhase); ok {
		targets = append(targets, target{"the manager's install, in times the floor", ratio, 3})
	}
	return append(targets,
		target{"the manager's peak memory in the install, in MiB", manager[installPhase].usage.memoryMiB, 200},
		target{"the manager's writes while idle", float64(manager[idlePhase].writes), 0},
	)
}

func (r fleetResults) timesTheFloor(contender, phase string) (float64, bool) {
	floor, ok := r[floorName][phase]
	return r[contender][phase].elapsed.Seconds() / floor.elapsed.Seconds(), ok
}

func (r fleetResults) print(out io.Writer, settings settings) error {
	fmt.Fprintf(out, "\n%d releases of seven objects, ten at a time, on %d cores (%s/%s)\n\n",
		settings.releases, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PHASE\tCONTENDER\tTIME\tVS FLOOR\tREQUESTS/RELEASE\tWRITES/RELEASE\tCPU\tPEAK MEMORY")
	for _, phase := range []string{installPhase, upgradePhase, deletePhase, idlePhase} {
		for _, contender := range settings.contenders {
			result, ok := r[contender][phase]
			if !ok {
				continue
			}
			versusFloor, usage := "-", "-\t-"
			if ratio, ok := r.timesTheFloor(contender, phase); ok {
				versusFloor = fmt.Sprintf("%.2fx", ratio)
			}
			if result.usage.memoryMiB > 0 {
				usage = fmt.Sprintf("%.1f s\t%.0f MiB", result.usage.cpu.Seconds(), result.usage.memoryMiB)
			}
			releases := float64(settings.releases)
			fmt.Fprintf(table, "%s\t%s\t%.1f s\t%s\t%.1f\t%.1f\t%s\n", phase, contender, result.elapsed.Seconds(),
				versusFloor, float64(result.requests)/releases, float64(result.writes)/releases, usage)
		}
	}
	fmt.Fprintln(table)
	return table.Flush()
}
