package controller

import (
	"context"

	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/core/checkpoint"
)

// expectedKinds caches the kinds that the inputs with the given digests render.
type expectedKinds struct {
	digests checkpoint.Digests
	kinds   []string
}

// expectKinds lists in the status the kinds of a chart whose attempt cannot begin yet, so that no other Operator deletes their CRDs.
// A chart that cannot be read or rendered leaves the list as it is.
func (p *pass) expectKinds(ctx context.Context, observed *observation, wait error) {
	if observed.inputs.problem != nil || cause.Is(wait, cause.Waiting) || cause.Is(wait, cause.Terminal) {
		return
	}
	if p.expectedKinds.digests != observed.inputs.Digests {
		inputs, err := p.attemptInputs(ctx, observed)
		if err != nil {
			return
		}
		draft, err := p.release.Render(ctx, inputs)
		if err != nil {
			return
		}
		p.expectedKinds = expectedKinds{digests: inputs.Digests, kinds: draft.Content.Kinds()}
	}
	p.status.ExpectedKinds = p.expectedKinds.kinds
}
