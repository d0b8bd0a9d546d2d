package model

import "slices"

// groupsInFocus lists, sorted, the groups that are watched or in the list.
func (m *Model) groupsInFocus() []string {
	var names []string
	if m.fleet != nil {
		names = m.kafka.groupNames()
	}
	for _, w := range m.watches {
		if w.group != "" {
			names = append(names, w.group)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (g *group) forbidden() bool {
	return g != nil && g.failure != nil && g.failure.Kind == FailureForbidden
}

func needsDescribe(group Text) Text { return say("Group {} needs the Describe right.", group) }

// forbiddenProblem is for a forbidden group, which may have left the brokers' lists since it was refused.
func (k *kafkaCluster) forbiddenProblem(g *group) Text {
	if k.forbidden != nil {
		return k.forbidden
	}
	return needsDescribe(named(g.name))
}

// forbiddenGroups is one problem for all the groups in focus that may not be described, or nil.
func (m *Model) forbiddenGroups() Text {
	var names []Text
	for _, name := range m.groupsInFocus() {
		if m.kafka.groups[name].forbidden() {
			names = append(names, named(name))
		}
	}
	switch len(names) {
	case 0:
		return nil
	case 1:
		return needsDescribe(names[0])
	}
	return say("{} groups need the Describe right, and their lag is unknown: {}.", exact(len(names)), joined(names, maxSuggestions))
}
