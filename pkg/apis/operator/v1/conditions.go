package v1

// The types of an Operator's conditions.
const (
	ConditionReady           = "Ready"
	ConditionReconciling     = "Reconciling"
	ConditionStalled         = "Stalled"
	ConditionDrifted         = "Drifted"
	ConditionSourceAvailable = "SourceAvailable"
)

// The reasons of an Operator's conditions.
const (
	ReasonDeployed    = "Deployed"
	ReasonProgressing = "Progressing"

	ReasonSourceNotFound       = "SourceNotFound"
	ReasonNamespaceTerminating = "NamespaceTerminating"
	ReasonMissingAPI           = "MissingAPI"
	ReasonDependencyNotReady   = "DependencyNotReady"
	ReasonAwaitingApproval     = "AwaitingApproval"
	ReasonSuspended            = "Suspended"

	ReasonFetchFailed = "FetchFailed"
	ReasonApplyFailed = "ApplyFailed"
	ReasonHookFailed  = "HookFailed"
	ReasonTimeout     = "Timeout"

	ReasonInvalidChart  = "InvalidChart"
	ReasonInvalidValues = "InvalidValues"
	ReasonRenderFailed  = "RenderFailed"
	// ReasonVerificationFailed is for a chart that lacks the digest or the signature that it must have.
	ReasonVerificationFailed = "VerificationFailed"

	ReasonOwnershipConflict = "OwnershipConflict"
	ReasonUnsafeCRDChange   = "UnsafeCRDChange"
	ReasonDependencyCycle   = "DependencyCycle"

	ReasonUnhealthy = "Unhealthy"

	ReasonDeleting        = "Deleting"
	ReasonDeletionBlocked = "DeletionBlocked"

	// ReasonRetriesExhausted is a reason of Stalled. Ready keeps the cause.
	ReasonRetriesExhausted = "RetriesExhausted"
	// ReasonDrifted and ReasonInSync are the reasons of Drifted.
	ReasonDrifted = "Drifted"
	ReasonInSync  = "InSync"
	// ReasonFetched is the reason of a true SourceAvailable.
	ReasonFetched = "Fetched"
)
