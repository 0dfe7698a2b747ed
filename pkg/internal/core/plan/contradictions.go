package plan

import "github.com/operatormanager/operator-manager/pkg/internal/core/manifest"

// ResolveContradictions keeps one of a change's plans from saying that an object stays while another destroys it. Such an object is
// taken off the lists of what stays, or marked there if its destruction has a condition.
func ResolveContradictions(plans ...*Plan) {
	certain, destroyer := Entries{}, map[manifest.Ref]string{}
	for _, one := range plans {
		for _, entry := range one.DataDestroyed {
			if destroyer[entry.Ref] = one.Operator; entry.Reason == "" {
				certain = append(certain, entry)
			}
		}
	}
	resolve := func(staying Entries) Entries {
		staying = staying.Without(certain)
		for i, entry := range staying {
			if name, destroyed := destroyer[entry.Ref]; destroyed {
				if entry.Reason != "" {
					entry.Reason += ", "
				}
				staying[i].Reason = entry.Reason + "unless it is destroyed as the plan of " + name + " says"
			}
		}
		return staying
	}
	for _, one := range plans {
		one.Kept, one.LeftWithoutOperator = resolve(one.Kept), resolve(one.LeftWithoutOperator)
		if one.Deletion != nil {
			one.Deletion.Stay, one.Deletion.LeftWithoutOperator = resolve(one.Deletion.Stay), one.LeftWithoutOperator
		}
	}
}
