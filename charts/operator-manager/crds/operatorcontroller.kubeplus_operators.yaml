---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: operators.operatorcontroller.kubeplus
spec:
  group: operatorcontroller.kubeplus
  names:
    kind: Operator
    listKind: OperatorList
    plural: operators
    shortNames:
    - op
    singular: operator
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.namespace
      name: Namespace
      type: string
    - jsonPath: .status.chart.name
      name: Chart
      type: string
    - jsonPath: .status.chart.version
      name: Version
      type: string
    - jsonPath: .status.status
      name: Status
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          An Operator describes one Helm release. The manager installs, upgrades and
          deletes that release, with its CRDs. Whoever may write an Operator can install
          anything, and is therefore a cluster admin.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec says which chart to run, and how.
            properties:
              adopt:
                default: false
                description: |-
                  Adopt lets this Operator take over an existing Helm release with the same name
                  and namespace, and existing objects that belong to no release. It never takes a
                  release from another Operator that still exists. It waits, and inherits the
                  release when that Operator is deleted.

                  The manager removes CRDs from the release's older Helm records, so that a `helm
                  rollback` cannot delete them. It also removes fields that Argo CD or `kubectl
                  apply` has set and the chart does not set, such as tracking labels.
                type: boolean
              approval:
                default: Automatic
                description: |-
                  Approval says whether a person must approve each install and upgrade. With
                  Manual, the manager describes the change in status.pendingPlan, and waits until
                  the annotation operatorcontroller.kubeplus/approve holds that plan's ID.

                  An approval does not override a failed check, such as that of crdSafety. Whoever
                  may edit the Operator may approve its plans, unless the manager's chart has
                  approvals.enforce set. While a plan waits, the manager keeps looking after the
                  deployed revision.
                enum:
                - Automatic
                - Manual
                type: string
              chart:
                description: |-
                  Chart is the chart's name in the Helm repository at chartURL.

                  The archive must have the digest that the repository's index gives. An entry of
                  the index may point at a relative URL, another host or an oci:// address. An
                  index of more than 1 MiB must be JSON, or block-style YAML without aliases
                  between entries, as `helm repo index` writes it.
                maxLength: 253
                minLength: 1
                type: string
              chartURL:
                description: |-
                  ChartURL says where the chart is. It has one of six forms: the URL of an
                  archive (https://host/x.tgz); a Helm repository (https://host/repo), which also
                  needs chart and version; an OCI address (oci://host/path/chart), which also
                  needs version, :tag or @sha256:HEX; a Git repository (git+https://host/repo or
                  git+ssh://user@host/repo); a ConfigMap that holds an archive (name,
                  namespace:name or configmap://namespace/name[/key]); or an archive or folder
                  inside the manager's --local-chart-dir (/charts/x or file:///charts/x.tgz).

                  The manager follows redirects, except from HTTPS to HTTP. It keeps a URL's
                  query, so a file on GitHub works if you add ?raw=true. In a ConfigMap it
                  recognizes the archive by its content, so you need to name the key only if the
                  ConfigMap holds two archives. It packs a local or Git folder with the folder's
                  .helmignore applied, and fetches the subcharts that charts/ lacks. No symbolic
                  link may lead out of --local-chart-dir or the Git repository.
                maxLength: 4096
                type: string
                x-kubernetes-validations:
                - message: must be https://host/chart.tgz, https://host/repo, oci://host/path/chart,
                    git+https://host/repo, git+ssh://user@host/repo, a ConfigMap (name,
                    namespace:name or configmap://namespace/name[/key]) or a local
                    path (/charts/x or file:///charts/x.tgz)
                  rule: self.matches('^(https?://[^/?#\\s]+\\S*|git[+](https?|ssh)://[^/?#\\s]+/[^?#\\s]+|oci://[^/?#@\\s]+/[a-z0-9._/-]+(:[A-Za-z0-9_][A-Za-z0-9._+-]*)?(@sha256:[0-9a-f]{64})?|(file://)?/.+|configmap://[a-z0-9-]+/[a-z0-9.-]+(/[A-Za-z0-9._-]+)?|([a-z0-9-]+:)?[a-z0-9][a-z0-9.-]*)$')
              crdSafety:
                default: Enforce
                description: |-
                  CRDSafety says what happens when a change to a CRD would make an existing
                  instance lose a field, or become invalid or unreadable. Enforce refuses the
                  change. Warn applies it, and reports the harm in a warning Event.

                  Enforce allows a change if the instance was already invalid in the same way. It
                  also allows a field to be dropped if the field has its old default value and was
                  never set by an apply. Harm to an instance's status alone causes only a warning.
                  For an instance that the chart itself renders, the newly rendered object is
                  checked. The manager cannot check what a conversion webhook will make of an
                  instance in a version that is not served yet.
                enum:
                - Enforce
                - Warn
                type: string
              crds:
                default: Manage
                description: |-
                  CRDs says who looks after the chart's CRDs. With Manage, this Operator installs,
                  upgrades and deletes them. Choose Skip if another Operator installs them.
                  Skip also leaves out any other object in the chart's crds/ folder.

                  Under Manage, the manager creates a CRD that is missing, and upgrades it with
                  the chart. If another Operator has installed the CRD, this one uses it
                  unchanged. When that Operator is deleted, this one inherits the CRD and updates
                  it at its own next upgrade. A shared CRD is deleted only with the last Operator
                  that uses it.

                  A CRD that was installed by other means is neither changed nor deleted, unless
                  adopt is set. A CRD that a newer version of the chart wrote is left as it is.
                  When a CRD in use differs from the chart's, the warning Event CRDDiffers names
                  it.
                enum:
                - Manage
                - Skip
                type: string
              deletionPolicy:
                description: |-
                  DeletionPolicy says what happens when this Operator is deleted. Delete deletes
                  the instances of its CRDs, and then the release and the CRDs. KeepResources
                  uninstalls the operator, and leaves CRDs, instances, volumes and Namespaces.
                  Protect waits for as long as users have instances, and then acts as
                  KeepResources. Orphan leaves everything running.

                  The default is the manager's flag --default-deletion-policy, which is Delete
                  unless it is set. You can change the policy while a deletion is under way.

                  Even Delete leaves some objects, and the warning Event Kept says why. It leaves
                  objects annotated with helm.sh/resource-policy: keep or
                  operatorcontroller.kubeplus/keep: "true"; a CRD that is kept or shared, with
                  users' instances of it; and a Namespace that holds another release, a kept
                  object, or a claim or custom resource that stays. If a CRD stays while its
                  conversion webhook is uninstalled, it serves only its storage version until the
                  operator is installed again.
                enum:
                - Delete
                - Protect
                - KeepResources
                - Orphan
                type: string
              dependsOn:
                description: |-
                  DependsOn names other Operators. They must be ready before this one is installed
                  or upgraded, and they are uninstalled only after this one.

                  For an upgrade, it is enough that a dependency is DEGRADED. For an install, it
                  is enough that it is Available while it awaits a window or has been rolled back
                  on request.

                  When several Operators are deleted together, the instances of all of them are
                  deleted before any is uninstalled. So that it notices the other deletions, an
                  Operator with dependsOn waits two seconds before its own begins.
                items:
                  maxLength: 63
                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: set
              digest:
                description: |-
                  Digest is the SHA-256 that the chart's archive must have, written as sha256:HEX.
                  The field status.chart.digest shows that of the deployed archive.

                  This is not the digest of an OCI manifest, which `helm push` prints. To pin that
                  one, append @sha256:HEX to chartURL.
                pattern: ^sha256:[0-9a-f]{64}$
                type: string
              disableHooks:
                default: false
                description: |-
                  DisableHooks makes the manager skip all of the chart's hooks, including its
                  delete hooks.

                  When hooks do run, they differ from Helm's in three ways. Post-install and
                  post-upgrade hooks always wait until the workloads are available, as with `helm
                  --wait`. An object that an earlier run of a hook left is always replaced, unless
                  it holds data. A hook may run twice if its Job disappeared while the manager was
                  down.
                type: boolean
              drift:
                default: Correct
                description: |-
                  Drift says what happens when somebody edits or deletes an object of the release.
                  Correct restores the object. Report only sets the condition Drifted. Ignore does
                  neither.

                  Only the fields that the chart sets are compared. Replicas that an autoscaler
                  sets, what a program changes in a webhook without disabling it, an empty key that
                  a program fills, what a post-install or post-upgrade hook changes, and a Job that
                  has been cleaned up do not count as drift.
                  Two cases are reported but not corrected: a workload that a person has
                  scaled to 0, and an object that has needed three corrections in five minutes.
                  While Drifted is true, a new value of the annotation
                  operatorcontroller.kubeplus/retry applies the whole revision again. A deleted
                  CRD is restored, but an edit to a CRD stays until the next upgrade.
                enum:
                - Correct
                - Report
                - Ignore
                type: string
              driftIgnore:
                description: DriftIgnore lists objects and fields whose drift is neither
                  corrected nor reported.
                items:
                  description: DriftExemption names what drift detection leaves out.
                  properties:
                    kind:
                      description: Kind is the kind of the objects.
                      minLength: 1
                      type: string
                    name:
                      description: |-
                        Name is the name of the object. Without it, the entry applies to all objects of
                        the kind.
                      type: string
                    paths:
                      description: |-
                        Paths are JSON pointers to fields, such as /spec/replicas. Without them, the
                        entry applies to the whole object.
                      items:
                        pattern: ^/
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - kind
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              format:
                default: Chart
                description: |-
                  Format says what the source holds. Chart is a Helm chart. Manifests is plain
                  YAML: a file, or the files of a folder, an archive or a ConfigMap. A folder that
                  has a kustomization is built with kustomize, and may not use a remote base.

                  Manifests are never templated, and take no values. In every other way the
                  manager treats them as a chart that is named after the release.
                enum:
                - Chart
                - Manifests
                type: string
              git:
                description: |-
                  Git selects a commit and a folder of the Git repository at chartURL. A commit
                  that leaves the chart's files as they were causes no upgrade.
                properties:
                  path:
                    description: |-
                      Path is the chart's folder, from the root of the repository, which is the
                      default. It may also name a chart's archive or, under format: Manifests, one file.
                    maxLength: 1024
                    type: string
                  ref:
                    description: |-
                      Ref is a branch, a tag, or a commit's full hash. It defaults to the repository's
                      default branch. If a branch and a tag have the same name, write refs/heads/NAME
                      or refs/tags/NAME.
                    maxLength: 255
                    pattern: ^[^\s~^:?*\[\\]+$
                    type: string
                type: object
              helmVersion:
                default: 3
                description: |-
                  HelmVersion is the major version of Helm whose code loads the chart, merges the
                  values and renders the templates. Changing it is an upgrade. It does not affect
                  how the objects are applied.
                enum:
                - 3
                - 4
                format: int32
                type: integer
              instances:
                description: |-
                  Instances says how an upgrade is judged by the instances of the Operator's
                  kinds. Before an upgrade, the manager notes which of them are healthy. The
                  upgrade has settled when all of those have stayed healthy for a while.
                properties:
                  health:
                    description: |-
                      Health says when the instances of a kind are healthy. A kind without an entry is
                      judged by a built-in rule, or else by its conditions. A kind with an entry is
                      judged even if it is not one of the Operator's kinds.
                    items:
                      description: HealthRule says when an instance of one kind is
                        healthy.
                      properties:
                        expression:
                          description: |-
                            Expression is a CEL expression that is true of a healthy instance, which it sees
                            as self. An error counts as unhealthy.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        group:
                          description: Group is the API group of the instances, without
                            a version.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        kind:
                          description: Kind is the kind of the instances.
                          maxLength: 63
                          pattern: ^[A-Za-z][A-Za-z0-9]*$
                          type: string
                      required:
                      - expression
                      - group
                      - kind
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  policy:
                    description: |-
                      Policy says what a regression does. With Report, the upgrade ends as usual, and
                      a regression sets the condition InstancesHealthy to false. With Halt, the
                      Operator stays UPGRADING until the instances have settled, and nothing is pruned
                      or migrated meanwhile. A regression then makes it FAILED with the reason
                      InstancesDegraded, without a rollback, until the instances have recovered. With
                      Ignore, no instance is read.

                      The default is Report, or Halt if upgrade.steps is EachMinor.
                    enum:
                    - Halt
                    - Report
                    - Ignore
                    type: string
                  settle:
                    description: |-
                      Settle is how long an instance must be healthy after an upgrade, with none of
                      its pods replaced. The default is 5m. The time starts when the operator's new
                      workloads are available and their old pods have gone.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration, such as 90s or 5m
                      rule: duration(self) >= duration('0s')
                  timeout:
                    description: |-
                      Timeout is how long the instances have to settle. One that was healthy before
                      the upgrade, and has not settled by then, has regressed. The default is 30m.
                      This time does not count towards spec.timeout.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a positive duration, such as 30m or 2h
                      rule: duration(self) > duration('0s')
                type: object
              interval:
                default: 10m
                description: |-
                  Interval is how often the manager checks a remote or local source for a changed
                  chart.

                  It also checks after an edit of the Operator, and when the annotation
                  operatorcontroller.kubeplus/retry changes. A changed archive or a moved tag
                  causes an upgrade. If the source cannot be reached, the manager tries again
                  within a minute.

                  Operators that use the same credentials share their downloads. The manager asks
                  whether a download is still current by its digest, ETag or Last-Modified header.
                  If the server gives none of these, it downloads the file at each check. When the
                  server answers 429, or 503 with Retry-After, the manager waits as asked, up to
                  three times and within spec.timeout. It gives up on a server that sends nothing
                  for 20 seconds.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a duration of at least 1s, such as 10m or 1h
                  rule: duration(self) >= duration('1s')
              name:
                description: Name is the name of the Helm release. It defaults to
                  metadata.name and is immutable.
                maxLength: 53
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                type: string
              namespace:
                default: default
                description: |-
                  Namespace is the namespace of the Helm release. The manager creates it if it is
                  missing, and never deletes it unless the chart itself renders that Namespace.
                  Any reference in the spec that names no namespace means this one. The field is
                  immutable.
                maxLength: 63
                pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: 'is immutable. To move the operator and keep its instances:
                    set deletionPolicy to KeepResources, delete the Operator, and
                    apply it again with the new namespace'
                  rule: self == oldSelf
              namespaceMetadata:
                description: NamespaceMetadata holds labels and annotations for the
                  release namespace, such as its Pod Security level.
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Annotations are added to the namespace's other annotations.
                    type: object
                  labels:
                    additionalProperties:
                      type: string
                    description: Labels are added to the namespace's other labels.
                    type: object
                type: object
              patches:
                description: |-
                  Patches are kustomize patches that change what the chart renders, including its
                  hooks and CRDs. They are applied in order.

                  The manager applies them before any of its checks, and `helm get manifest` shows
                  the patched objects. A change to the patches causes an upgrade.
                items:
                  description: Patch changes what a chart renders, as an entry of
                    a kustomization's patches does.
                  properties:
                    patch:
                      description: |-
                        Patch is a strategic merge patch, or a list of JSON patch operations, as YAML or
                        JSON.

                        A patch with "$patch: delete" removes the object from the release. In a custom
                        resource, a merge patch replaces each list as a whole, because the keys for
                        merging its entries are not known.
                      minLength: 1
                      type: string
                    target:
                      description: |-
                        Target selects the objects to patch, which must match all of its fields. Each
                        field except the two selectors is a regular expression that must match the whole
                        value. A target that selects nothing is not an error.

                        Without a target, the patch must be a strategic merge patch that names an object
                        which the chart renders.
                      properties:
                        annotationSelector:
                          description: AnnotationSelector selects by annotations,
                            in the syntax of a label selector.
                          type: string
                        group:
                          description: Group matches the API group.
                          type: string
                        kind:
                          description: Kind matches the kind.
                          type: string
                        labelSelector:
                          description: LabelSelector selects by labels, as kubectl's
                            --selector does.
                          type: string
                        name:
                          description: Name matches the name.
                          type: string
                        namespace:
                          description: Namespace matches the namespace. An object
                            that names none counts as in the release namespace.
                          type: string
                        version:
                          description: Version matches the API version, without the
                            group.
                          type: string
                      type: object
                  required:
                  - patch
                  type: object
                maxItems: 128
                type: array
                x-kubernetes-list-type: atomic
              plainHTTP:
                default: false
                description: |-
                  PlainHTTP makes the manager connect to an OCI registry without TLS. The manager
                  never falls back to plain HTTP by itself.
                type: boolean
              readyWhen:
                description: |-
                  ReadyWhen lists further requirements for the Ready condition. Each is a CEL
                  expression on one object, for example that a storage cluster is healthy.

                  While the object or one of its fields is missing, the requirement is not met. If
                  a requirement stops being met later, the Operator becomes DEGRADED.
                items:
                  description: Requirement is a state of another object that Ready
                    waits for.
                  properties:
                    apiVersion:
                      description: APIVersion is the object's group and version, such
                        as ceph.rook.io/v1.
                      maxLength: 317
                      pattern: ^([a-z0-9.-]+/)?[a-z0-9]+$
                      type: string
                    expression:
                      description: |-
                        Expression is a CEL expression that must be true. It sees the object as self,
                        for example: self.status.phase == 'Ready'.
                      maxLength: 4096
                      minLength: 1
                      type: string
                    kind:
                      description: Kind is the object's kind.
                      maxLength: 63
                      pattern: ^[A-Za-z][A-Za-z0-9]*$
                      type: string
                    name:
                      description: Name is the object's name.
                      maxLength: 253
                      pattern: ^[^/%\s]+$
                      type: string
                    namespace:
                      description: Namespace is the object's namespace. It defaults
                        to the release namespace, and means nothing for a cluster-scoped
                        kind.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                  required:
                  - apiVersion
                  - expression
                  - kind
                  - name
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              recreate:
                default: false
                description: |-
                  Recreate lets the manager delete an object and create it anew when the chart
                  changes one of its immutable fields. It never does so to a CRD, a Namespace, a
                  volume or claim, a kept object, a custom resource, or a StatefulSet whose claims
                  would be deleted with it.
                type: boolean
              retry:
                default: {}
                description: |-
                  Retry says how often, and after what waits, a failed install or upgrade is tried
                  again.
                properties:
                  backoff:
                    default: 10s
                    description: Backoff is the wait after the first failure. It doubles
                      with each further one.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a positive duration, such as 10s or 1m
                      rule: duration(self) > duration('0s')
                  coolDown:
                    default: 30m
                    description: |-
                      CoolDown is how long a stalled Operator waits before it starts a new round of
                      attempts by itself. With 0s it never does.

                      An upgrade that was rolled back never starts a new round by itself, so that the
                      operator does not switch between two versions for ever.
                    maxLength: 32
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration, such as 30m, or 0s for never
                      rule: duration(self) >= duration('0s')
                  maxAttempts:
                    default: 5
                    description: |-
                      MaxAttempts is the number of failed attempts that ends a round. The Operator is
                      then Stalled, with the reason RetriesExhausted.
                    format: int32
                    minimum: 1
                    type: integer
                type: object
              rollback:
                default: true
                description: |-
                  Rollback says whether the manager returns to the last good revision when an
                  upgrade fails. In a rollback, CRDs get back their old fields, validation rules,
                  storage version and conversion settings, unless that would harm an instance.

                  With false, a failed upgrade stays where it stopped. An upgrade that fails while
                  it migrates instances to a new storage version is retried, and never rolled
                  back.
                type: boolean
              secretRef:
                description: |-
                  SecretRef names a Secret with the credentials for the host in chartURL. An edit
                  to the Secret takes effect at once.

                  The keys username and password are used for basic authentication, or to log in
                  to a registry's token service. The key token holds a bearer token to use in
                  their place. The key .dockerconfigjson holds logins by host; its credential
                  helpers are not run. The key ca.crt holds CAs to trust in addition to the
                  system's. The keys tls.crt and tls.key hold a client certificate.

                  For git+ssh://, the key identity holds a private key, password its passphrase if
                  it has one, and known_hosts the server's public key. A subchart on another host
                  gets only ca.crt, and the login that .dockerconfigjson has for that host.
                properties:
                  name:
                    description: Name is the name of the Secret.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                  namespace:
                    description: Namespace is its namespace. It defaults to the release
                      namespace.
                    maxLength: 63
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              serviceAccountName:
                description: |-
                  ServiceAccountName names a ServiceAccount in the release namespace. The manager
                  acts as this account when it writes the chart's objects, and when a template
                  calls lookup. This limits what the chart can do. It does not limit the author of
                  the Operator, who can clear the field.

                  The account needs get, create, patch and delete on each kind in the chart,
                  including hooks and CRDs. Deleting the Operator needs these rights too, so leave
                  them in place until it has gone, or clear this field.

                  The manager still uses its own rights to read the chart's source, values and
                  credentials, to write the release namespace and Helm's records, to watch for
                  readiness, to find and check the instances of a CRD, and to transfer a release
                  to an Operator that inherits it.
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              suspend:
                default: false
                description: |-
                  Suspend stops the manager from acting on this Operator. An attempt that is under
                  way stops where it is, without a rollback. Drift is not corrected, and a
                  deletion of the Operator waits.
                type: boolean
              test:
                default: false
                description: Test runs the chart's test hooks after each install or
                  upgrade. A failed test fails the attempt.
                type: boolean
              timeout:
                default: 5m
                description: |-
                  Timeout is the longest that one attempt to install or upgrade may take,
                  including its hooks and the wait for readiness. A deletion that takes longer is
                  reported as DeletionBlocked.

                  The clock starts again from zero after the manager has been down or unable to
                  reach the API server. While the manager migrates instances to a new storage
                  version, only time without progress counts.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be a positive duration, such as 90s or 10m
                  rule: duration(self) > duration('0s')
              upgrade:
                description: Upgrade says when an upgrade may begin, and through which
                  versions it goes.
                properties:
                  require:
                    description: |-
                      Require lists what must be true of the instances before an upgrade to a newer
                      chart begins. Until it is, the Operator is FAILED with the reason
                      PreconditionFailed, and the deployed revision keeps running.
                    items:
                      description: Precondition is something that must be true of
                        every instance of a kind before an upgrade.
                      properties:
                        expression:
                          description: |-
                            Expression is a CEL expression that must be true. An error counts as false. It
                            sees the instance as self, and the charts before and after the upgrade as from
                            and to, each with a version and an appVersion. It may use the semver functions
                            of Kubernetes, for example: semver(to.version).major() < 1.
                          maxLength: 4096
                          minLength: 1
                          type: string
                        group:
                          description: Group is the API group of the instances, without
                            a version.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                        kind:
                          description: Kind is the kind of the instances.
                          maxLength: 63
                          pattern: ^[A-Za-z][A-Za-z0-9]*$
                          type: string
                        message:
                          description: Message tells a person what to do while the
                            expression is not true.
                          maxLength: 512
                          type: string
                      required:
                      - expression
                      - group
                      - kind
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  steps:
                    default: Direct
                    description: |-
                      Steps says how a newer chart is reached. Direct goes there in one upgrade.
                      EachMinor goes through the newest patch of every minor appVersion in between,
                      and needs a Helm repository or an OCI registry. Where an appVersion is not a
                      semantic version, the chart's own version counts.

                      Each step is a whole upgrade, with its own checks, approval, window and
                      settling. Ready waits for the last step, and spec.digest is that of the last
                      step's archive. A downgrade takes no steps.
                    enum:
                    - Direct
                    - EachMinor
                    type: string
                  windows:
                    description: |-
                      Windows are the times at which an attempt at an upgrade may begin. An attempt
                      that has begun runs on after its window has closed. Installs, rollbacks, repairs
                      and deletions never wait. Without windows, an upgrade begins at once.

                      To begin outside a window, set the annotation
                      operatorcontroller.kubeplus/waive-window to status.pendingPlan.id.
                    items:
                      description: Window is a recurring time at which an upgrade
                        may begin.
                      properties:
                        duration:
                          description: Duration is how long the window stays open.
                          maxLength: 32
                          type: string
                          x-kubernetes-validations:
                          - message: must be a positive duration, such as 90m or 4h
                            rule: duration(self) > duration('0s')
                        schedule:
                          description: |-
                            Schedule says when the window opens, in the five fields of cron: minute, hour,
                            day of the month, month and day of the week. "0 2 * * 0" is Sunday at 02:00.
                            Shorthands such as @weekly work too.
                          maxLength: 256
                          type: string
                          x-kubernetes-validations:
                          - message: must be the five fields of cron, such as '0 2
                              * * 0' for Sunday at 02:00. The time zone goes in timeZone
                            rule: self.matches('^ *(@(yearly|annually|monthly|weekly|daily|midnight|hourly)|[-0-9A-Za-z*?,/]+(
                              +[-0-9A-Za-z*?,/]+){4}) *$')
                        timeZone:
                          description: |-
                            TimeZone is the schedule's time zone, by its IANA name, such as Europe/Berlin.
                            It defaults to UTC.

                            If a change to summer time skips the time at which a window opens, the window
                            opens as much later as the clocks jump.
                          maxLength: 64
                          type: string
                          x-kubernetes-validations:
                          - message: must be the IANA name of a time zone, such as
                              Europe/Berlin or UTC
                            rule: self.matches('^[A-Za-z][-+_A-Za-z0-9]*(/[-+_A-Za-z0-9]+)*$')
                              && self != 'Local'
                      required:
                      - duration
                      - schedule
                      type: object
                    maxItems: 16
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              values:
                description: |-
                  Values holds values for the chart, as a values file would. It overrides
                  valuesFrom and valuesYAML.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              valuesFrom:
                description: |-
                  ValuesFrom lists ConfigMaps and Secrets that hold values files. Later entries
                  override earlier ones, and valuesYAML and values override all of them. An edit
                  to one of these objects takes effect at once.

                  A file may have CRLF line ends or YAML anchors, or consist only of comments. It
                  may be UTF-8, or UTF-16 with a byte order mark. As in Helm 3, only its first
                  YAML document is read. Expanding its aliases may add at most 8 MiB.
                items:
                  description: ValuesReference points at a values file in a ConfigMap
                    or Secret.
                  properties:
                    key:
                      description: Key is the key that holds the values. It defaults
                        to values.yaml, or else to the only key.
                      maxLength: 253
                      pattern: ^[-._a-zA-Z0-9]+$
                      type: string
                    kind:
                      default: ConfigMap
                      description: Kind is ConfigMap or Secret. What a Secret holds
                        is masked in every message.
                      enum:
                      - ConfigMap
                      - Secret
                      type: string
                    name:
                      description: Name is the name of the ConfigMap or Secret.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                      type: string
                    namespace:
                      description: Namespace is its namespace. It defaults to the
                        release namespace.
                      maxLength: 63
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                      type: string
                    optional:
                      description: |-
                        Optional makes the manager skip this entry while the object or the key is
                        missing. Otherwise the Operator waits for it.
                      type: boolean
                    targetPath:
                      description: |-
                        TargetPath makes the manager read the key as one string, not as a values file,
                        and set it at this path of the values, such as auth.password or hosts[0].name. A
                        backslash escapes a dot, as in `helm --set`.

                        As with `helm --set-file`, a line break at the end of the string is kept.
                      maxLength: 512
                      pattern: ^([^.\[\]\\]|\\.)+(\[[0-9]{1,3}\])*(\.([^.\[\]\\]|\\.)+(\[[0-9]{1,3}\])*)*$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              valuesYAML:
                description: |-
                  ValuesYAML holds values as one string of YAML. Use it to set a value to null,
                  because client-side `kubectl apply` drops nulls from spec.values. It overrides
                  valuesFrom.
                type: string
              verify:
                description: |-
                  Verify makes the manager refuse a chart unless one of the given keys has signed
                  it.

                  A refused chart is not rendered, and a release that is already deployed keeps
                  running. If you correct the keys or the spec, the manager continues at once. If
                  the publisher corrects the source, it continues at its next check of the source.
                properties:
                  identities:
                    description: |-
                      Identities lists who may sign with keyless cosign. A signature by any one of
                      them is enough.

                      The signature must carry a certificate for that identity, a proof that it is in
                      the transparency log, and a signed time at which the certificate was valid. The
                      manager checks these against a trusted root, and never asks the log. Unless
                      secretRef holds a trusted root, it downloads that of the public Sigstore.
                    items:
                      description: SignerIdentity is a person or a workload that may
                        sign with keyless cosign.
                      properties:
                        issuer:
                          description: |-
                            Issuer is the exact URL of the OIDC provider that vouched for the signer, such
                            as https://token.actions.githubusercontent.com.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        subject:
                          description: |-
                            Subject is the signer's exact name in the certificate: an email address, or a
                            URL such as that of a CI workflow.
                          maxLength: 1024
                          minLength: 1
                          type: string
                        subjectRegexp:
                          description: |-
                            SubjectRegexp is a regular expression, in Go's syntax, that must match the whole
                            of the signer's name. In cosign and Flux it may match a part, so add .* to a
                            pattern from there that gives only the beginning.
                          maxLength: 1024
                          minLength: 1
                          type: string
                      required:
                      - issuer
                      type: object
                      x-kubernetes-validations:
                      - message: needs exactly one of subject and subjectRegexp
                        rule: has(self.subject) != has(self.subjectRegexp)
                    maxItems: 32
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  provider:
                    description: |-
                      Provider is the kind of signature. Choose helm for the .prov file that `helm
                      package --sign` makes, or cosign for a signature in an OCI registry.

                      For helm, the .prov file must be next to the archive, or be the layer that `helm
                      push` adds in a registry. If the URL or a version tag gives the archive a file
                      name, the .prov file must have been made for that name.

                      For cosign, the manager reads both cosign 3's bundles and the older .sig tags.
                      An attestation does not count as a signature. The manager does not check the
                      repository and tag under which the chart was signed. A signature made with a key
                      needs no transparency log and no timestamp.
                    enum:
                    - helm
                    - cosign
                    type: string
                  secretRef:
                    description: |-
                      SecretRef names the Secret that holds the trusted keys: OpenPGP keyrings for
                      helm, or PEM public keys for cosign. Its entries may have any names. A signature
                      by any one of the keys is enough.

                      Keyrings may be binary or armored. To rotate a key, add the new one before you
                      remove the old one.

                      With identities, the Secret is optional. Its entry trusted_root.json then
                      describes a private Sigstore, or the public one for a cluster that cannot reach
                      it. Any keys in it are trusted as well as the identities.
                    properties:
                      name:
                        description: Name is the name of the Secret.
                        maxLength: 253
                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                        type: string
                      namespace:
                        description: Namespace is its namespace. It defaults to the
                          release namespace.
                        maxLength: 63
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$
                        type: string
                    required:
                    - name
                    type: object
                required:
                - provider
                type: object
                x-kubernetes-validations:
                - message: needs secretRef, for signatures made with keys, or identities,
                    for keyless cosign
                  rule: has(self.secretRef) || has(self.identities)
                - message: identities is only for the provider cosign
                  rule: '!has(self.identities) || self.provider == ''cosign'''
              version:
                description: |-
                  Version is an exact version, or a semver range such as "1.2.x" or "*". With a
                  range, the manager upgrades whenever a newer version matches. A Helm repository
                  needs this field, and so does an OCI address without a tag or digest. Put the
                  value in quotes, because YAML reads 1.20 as a number.

                  The manager selects the same version as `helm pull` would. A range skips
                  prereleases unless it names one, as ">=1.0.0-0" does. In an OCI registry, "1.2"
                  is a tag and not a range, and ranges skip tags that start with v. If the
                  publisher withdraws the newest version in a range, the Operator goes back to the
                  version before it.

                  In a Git repository, this field selects among the tags that are versions, such
                  as 1.2.3 or v1.2.3.
                maxLength: 256
                type: string
                x-kubernetes-validations:
                - message: must be a version, such as 1.2.3, or a semver range, such
                    as 1.2.x, ^1.2 or *
                  rule: self.matches('^[=!<>~^ ]*v?[0-9xX*][-+0-9A-Za-z.*=!<>~^|,
                    ]*$')
              wait:
                default: true
                description: |-
                  Wait says whether the Ready condition waits until the release's workloads and
                  APIServices are available.

                  The manager never waits for Jobs, PersistentVolumeClaims, custom resources or
                  LoadBalancer addresses. To wait for one of those, use readyWhen.
                type: boolean
            required:
            - chartURL
            type: object
            x-kubernetes-validations:
            - message: 'chart is only for a Helm repository, whose chartURL is https://host/repo.
                An OCI address ends in the chart''s name: oci://host/path/chart'
              rule: '!has(self.chart) || self.chartURL.matches(''^https?://'')'
            - message: version is required for a Helm repository and for an OCI address
                without a tag or digest. Use '*' to follow the newest
              rule: has(self.version) || !(has(self.chart) || self.chartURL.matches('^oci://[^/]+/[^:@]+$'))
            - message: version needs chart, for a Helm repository, or an OCI address
                without a tag or digest, or a Git repository
              rule: '!has(self.version) || has(self.chart) || self.chartURL.startsWith(''git+'')
                || self.chartURL.matches(''^oci://[^/]+/[^:@]+$'') || (self.chartURL.startsWith(''oci://'')
                && self.chartURL.split(''@'')[0].endsWith('':'' + self.version))'
            - message: secretRef is only for a chartURL that starts with https://,
                http://, oci:// or git+, or for the subcharts of a local folder
              rule: '!has(self.secretRef) || self.chartURL.matches(''^((https?|oci|file)://|git[+]|/)'')'
            - message: 'cosign signatures live in OCI registries: use an oci:// chartURL,
                or the provider helm'
              rule: '!has(self.verify) || self.verify.provider != ''cosign'' || self.chartURL.startsWith(''oci://'')'
            - message: 'upgrade.steps: EachMinor needs a Helm repository, or an OCI
                address without a digest, in which to find the versions in between'
              rule: '!has(self.upgrade) || self.upgrade.steps != ''EachMinor'' ||
                has(self.chart) || self.chartURL.matches(''^oci://[^@]+$'') || (self.chartURL.startsWith(''oci://'')
                && has(self.version))'
            - message: git is only for a chartURL that starts with git+https://, git+http://
                or git+ssh://
              rule: '!has(self.git) || self.chartURL.startsWith(''git+'')'
            - message: set either git.ref, or version to select among the tags
              rule: '!has(self.version) || !has(self.git) || !has(self.git.ref)'
            - message: 'verify cannot check a Git repository: pin a commit in git.ref
                instead'
              rule: '!has(self.verify) || !self.chartURL.startsWith(''git+'')'
            - message: 'chart and upgrade.steps: EachMinor are only for format: Chart'
              rule: '!has(self.format) || self.format != ''Manifests'' || !(has(self.chart)
                || (has(self.upgrade) && self.upgrade.steps == ''EachMinor''))'
          status:
            default: {}
            description: |-
              Status says what is deployed and, if the Operator is not ready, why not. Only
              the manager writes it.
            properties:
              attempts:
                description: Attempts is the number of failed attempts in the current
                  round.
                format: int32
                type: integer
              chart:
                description: Chart is the chart that is deployed. After a failed upgrade
                  it is still the last good one.
                properties:
                  appVersion:
                    description: AppVersion is the appVersion in Chart.yaml.
                    type: string
                  commit:
                    description: |-
                      Commit is the Git commit from which the chart was deployed. It stays the same
                      while later commits leave the chart's files as they were.
                    type: string
                  digest:
                    description: Digest is the SHA-256 digest of the archive.
                    type: string
                  name:
                    description: Name is the name in Chart.yaml. For plain manifests,
                      it is the name of the release.
                    type: string
                  tag:
                    description: Tag is that commit's Git tag, if the tag is a version
                      and no branch was asked for.
                    type: string
                  version:
                    description: |-
                      Version is the version in Chart.yaml. For plain manifests, it is their tag, or
                      else sha256- and the start of their digest.
                    type: string
                required:
                - name
                - version
                type: object
              conditions:
                description: |-
                  Conditions are Ready, Reconciling, Stalled, Available, InstancesHealthy, Drifted
                  and SourceAvailable. While Ready is false, its reason names the cause and its
                  message says what to do.

                  Ready is true while the release matches the spec, its CRDs are established, its
                  workloads and APIServices are available, and readyWhen is met. Reconciling is
                  true while the manager is at work or will try again. Stalled is true while it
                  will not try again soon. Drifted is true if an object differs from the chart and
                  has not been corrected. SourceAvailable is false if the chart or the values
                  cannot be read, which leaves a deployed Operator READY.

                  Available is true while the deployed revision's workloads are available and none
                  was scaled to 0 by hand, whatever is pending, suspended or has failed.
                  InstancesHealthy says whether the instances settled after the last upgrade, and
                  is Unknown until that is known.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              customResourceDefinitions:
                description: |-
                  CustomResourceDefinitions are the sorted names of the CRDs that the chart
                  installs, from crds/ or from its templates.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              dataInApprovedPlan:
                description: |-
                  DataInApprovedPlan is the dataInPlan of an approved plan that another has replaced.
                  It applies again if that plan comes back.
                properties:
                  destroyed:
                    description: |-
                      Destroyed is what the plan's dataDestroyed listed when the plan was first shown,
                      with the API group of each kind.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  id:
                    description: ID is the ID of that plan.
                    type: string
                required:
                - id
                type: object
              dataInPlan:
                description: |-
                  DataInPlan remembers which data the latest pending plan listed as destroyed when
                  it was first shown. Approving that plan destroys no other data, even if the
                  cluster or deletionPolicy has changed since. Without approval Manual, it is what
                  the plan listed last, and binds an upgrade whose window is waived.
                properties:
                  destroyed:
                    description: |-
                      Destroyed is what the plan's dataDestroyed listed when the plan was first shown,
                      with the API group of each kind.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  id:
                    description: ID is the ID of that plan.
                    type: string
                required:
                - id
                type: object
              defaultDeletionPolicy:
                description: |-
                  DefaultDeletionPolicy is the value of the manager's flag
                  --default-deletion-policy, unless that is Delete. The plugin reads it to preview
                  the deletion of an Operator that sets no policy. Once it is set and the deletion
                  has begun, it no longer changes.
                enum:
                - Delete
                - Protect
                - KeepResources
                - Orphan
                type: string
              expectedKinds:
                description: |-
                  ExpectedKinds are the kinds of a chart that is waiting to be deployed, for
                  example for an approval, a dependency or the release of another Operator. The
                  list is sorted, and uses the names of the CRDs. The deletion of another Operator
                  does not delete these CRDs.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              hasPreDeleteHooks:
                description: |-
                  HasPreDeleteHooks is true if the chart that was last deployed has pre-delete
                  hooks. It outlasts the Helm records, so that deleting the release namespace does
                  not get around a hook that would refuse the deletion.
                type: boolean
              history:
                description: |-
                  History says how the last 10 installs, upgrades, rollbacks and deletions ended,
                  oldest first.
                items:
                  description: Outcome is how one attempt ended.
                  properties:
                    action:
                      description: Action is Install, Upgrade, Rollback or Delete.
                      type: string
                    approvedBy:
                      description: |-
                        ApprovedBy is the user who approved the plan, waived its window, accepted its
                        regression or asked for the rollback, as the annotation
                        operatorcontroller.kubeplus/approved-by gave it.
                      type: string
                    approverVerified:
                      description: |-
                        ApproverVerified is true if the manager's chart had approvals.enforce set, so
                        that the API server checked the name in approvedBy.
                      type: boolean
                    changedValues:
                      description: |-
                        ChangedValues are the paths of up to 20 values that differ from those of the
                        last good revision. The values themselves are never shown.
                      items:
                        type: string
                      type: array
                      x-kubernetes-list-type: atomic
                    chart:
                      description: Chart is the name of the chart, if the attempt
                        got far enough to know it.
                      type: string
                    message:
                      description: Message says what happened.
                      type: string
                    outcome:
                      description: Outcome is Succeeded or Failed.
                      type: string
                    planID:
                      description: PlanID is the ID of the plan that an install or
                        upgrade carried out.
                      type: string
                    reason:
                      description: Reason is the cause of a failure.
                      type: string
                    revision:
                      description: Revision is the Helm revision, if the attempt made
                        one.
                      format: int32
                      type: integer
                    sequence:
                      description: Sequence numbers this Operator's outcomes, from
                        1.
                      format: int64
                      type: integer
                    time:
                      description: Time is when the attempt ended.
                      format: date-time
                      type: string
                    version:
                      description: Version is the version of that chart.
                      type: string
                  required:
                  - action
                  - outcome
                  - sequence
                  - time
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              instances:
                description: |-
                  Instances says how the instances fared in the last upgrade. The counts stop
                  changing once it has settled.
                properties:
                  healthy:
                    description: Healthy is the number of healthy instances.
                    format: int32
                    type: integer
                  regressed:
                    description: |-
                      Regressed names up to 20 instances that were healthy before the upgrade, and
                      have not settled in time.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  restarted:
                    description: |-
                      Restarted is the number of instances that own a pod which was made after the
                      upgrade began. The pods of Jobs do not count.
                    format: int32
                    type: integer
                  revision:
                    description: Revision is the revision that the upgrade or rollback
                      made.
                    format: int32
                    type: integer
                  total:
                    description: Total is the number of instances.
                    format: int32
                    type: integer
                  unknown:
                    description: Unknown is the number of instances whose health no
                      rule or condition tells.
                    format: int32
                    type: integer
                required:
                - healthy
                - restarted
                - revision
                - total
                - unknown
                type: object
              keptCRDs:
                description: |-
                  KeptCRDs are the CRDs that the chart marks keep, sorted by name. Another chart
                  may have written them without that annotation, so the list outlasts the Helm
                  records.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              lastHandledRetry:
                description: LastHandledRetry is the last value of the annotation
                  operatorcontroller.kubeplus/retry that the manager acted on.
                type: string
              lastHandledRollback:
                description: LastHandledRollback is the last value of the annotation
                  operatorcontroller.kubeplus/rollback that the manager acted on.
                type: string
              namespaces:
                description: Namespaces are those in which the deployed revision has
                  objects, sorted.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              nextAttemptTime:
                description: NextAttemptTime is when the manager will try again after
                  a failure.
                format: date-time
                type: string
              observedGeneration:
                default: -1
                description: ObservedGeneration is the generation that this status
                  describes, or -1 before the manager has seen the Operator.
                format: int64
                type: integer
              operatedKinds:
                description: |-
                  OperatedKinds are custom kinds that the operator looks after, although its chart
                  may not install their CRDs. They are the kinds whose status the chart's RBAC
                  rules allow it to write, and those whose CRDs are left out by crds: Skip. The
                  list is sorted, and uses the names of the CRDs.

                  The deletion policy Protect waits for instances of these kinds, and the deletion
                  of another Operator does not delete their CRDs.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
              pendingPlan:
                description: |-
                  PendingPlan describes the install or upgrade that waits for approval or for a
                  window. A list in it that would have more than 100 entries ends with a count of
                  the rest.
                properties:
                  action:
                    description: Action is Install or Upgrade.
                    type: string
                  added:
                    description: Added are the objects that will be created.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  atRisk:
                    description: AtRisk are instances that the changed CRDs would
                      harm, each with the harm.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  changed:
                    description: Changed are the objects that will be changed.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  crdChanges:
                    description: CRDChanges say how the versions and the schema of
                      each changed CRD will differ.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  dataDestroyed:
                    description: |-
                      DataDestroyed lists the instances, other custom resources, claims, CRDs and
                      Namespaces that will be deleted.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  from:
                    description: From is the chart that is deployed now.
                    properties:
                      appVersion:
                        description: AppVersion is the appVersion in Chart.yaml.
                        type: string
                      commit:
                        description: |-
                          Commit is the Git commit from which the chart was deployed. It stays the same
                          while later commits leave the chart's files as they were.
                        type: string
                      digest:
                        description: Digest is the SHA-256 digest of the archive.
                        type: string
                      name:
                        description: Name is the name in Chart.yaml. For plain manifests,
                          it is the name of the release.
                        type: string
                      tag:
                        description: Tag is that commit's Git tag, if the tag is a
                          version and no branch was asked for.
                        type: string
                      version:
                        description: |-
                          Version is the version in Chart.yaml. For plain manifests, it is their tag, or
                          else sha256- and the start of their digest.
                        type: string
                    required:
                    - name
                    - version
                    type: object
                  hooks:
                    description: Hooks are the hooks that will run, in order.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  id:
                    description: |-
                      ID identifies the plan. To approve the plan, set the annotation
                      operatorcontroller.kubeplus/approve to this value.

                      The ID changes with the chart, the values and the deployed revision. It also
                      changes with patches, crds, serviceAccountName, crdSafety, adopt, recreate, test
                      and disableHooks, and when a Secret with values is deleted and created again. It
                      is not changed by edits of other fields, by another address for the same
                      archive, by values that the chart generates at random, by retries and their
                      rollbacks, or by a restart of the manager.

                      The ID does not cover the state of the cluster. When the approved plan is
                      carried out, a template's lookup sees the cluster as it is then, and all checks
                      are made again.
                    type: string
                  images:
                    description: Images are all images that the release will name,
                      those of hooks included.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  kept:
                    description: |-
                      Kept lists the objects that the new chart no longer has and that will not be
                      deleted, each with the reason.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  leftWithoutOperator:
                    description: LeftWithoutOperator are the instances of kinds that
                      the new chart no longer looks after.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  notBefore:
                    description: NotBefore is when the next of spec.upgrade.windows
                      opens. It is not set while one is open.
                    format: date-time
                    type: string
                  refusals:
                    description: Refusals say why the plan would not be applied as
                      things stand, even if it were approved.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  removed:
                    description: Removed are the objects that will be deleted.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  restarts:
                    description: Restarts are the workloads whose pods will be replaced.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  rightsGained:
                    description: RightsGained are the RBAC rights that the release
                      will grant and does not grant now.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                  to:
                    description: To is the chart that will be applied.
                    properties:
                      appVersion:
                        description: AppVersion is the appVersion in Chart.yaml.
                        type: string
                      commit:
                        description: |-
                          Commit is the Git commit from which the chart was deployed. It stays the same
                          while later commits leave the chart's files as they were.
                        type: string
                      digest:
                        description: Digest is the SHA-256 digest of the archive.
                        type: string
                      name:
                        description: Name is the name in Chart.yaml. For plain manifests,
                          it is the name of the release.
                        type: string
                      tag:
                        description: Tag is that commit's Git tag, if the tag is a
                          version and no branch was asked for.
                        type: string
                      version:
                        description: |-
                          Version is the version in Chart.yaml. For plain manifests, it is their tag, or
                          else sha256- and the start of their digest.
                        type: string
                    required:
                    - name
                    - version
                    type: object
                  warnings:
                    description: Warnings are what a person should know before the
                      plan is applied, such as that it skips a minor version.
                    items:
                      type: string
                    type: array
                    x-kubernetes-list-type: atomic
                required:
                - action
                - id
                - to
                type: object
              revision:
                description: Revision is the Helm revision that is deployed.
                format: int32
                type: integer
              rollback:
                description: |-
                  Rollback is the rollback that the annotation operatorcontroller.kubeplus/rollback
                  has asked for. It holds, even if the annotation is removed, until another chart
                  is wanted, the values in the spec change, or the Operator is retried or resumed.
                properties:
                  after:
                    description: After was the newest revision when the rollback was
                      asked for.
                    format: int32
                    type: integer
                  chart:
                    description: Chart is the digest of the archive that the spec
                      asked for then, once it is known.
                    type: string
                  revision:
                    description: Revision is the revision to go back to.
                    format: int32
                    type: integer
                  source:
                    description: Source is a fingerprint of the fields that located
                      the chart then.
                    type: string
                  suspended:
                    description: |-
                      Suspended is true if the Operator has been suspended since the rollback ended.
                      Resuming it then ends the hold.
                    type: boolean
                  values:
                    description: Values is a fingerprint of spec.values, spec.valuesYAML
                      and spec.valuesFrom as they were then.
                    type: string
                required:
                - after
                - revision
                - source
                - values
                type: object
              round:
                description: |-
                  Round identifies the inputs with which the current round of attempts is made.
                  When one of them changes, a new round starts and the count in attempts is reset.
                properties:
                  apis:
                    description: |-
                      APIs is a fingerprint of the APIs that the cluster serves. It is set after a
                      template has failed, so that the chart is rendered again when they change.
                    type: string
                  chart:
                    description: Chart is the digest of the archive, if it could be
                      read.
                    type: string
                  credentials:
                    description: Credentials is a salted fingerprint of the Secret
                      that spec.secretRef names.
                    type: string
                  generation:
                    description: Generation is the Operator's generation.
                    format: int64
                    type: integer
                  values:
                    description: Values is a salted fingerprint of the values, if
                      they could be read.
                    type: string
                required:
                - generation
                type: object
              status:
                description: 'Status is the state in one word: PENDING, INSTALLING,
                  UPGRADING, READY, DEGRADED, FAILED or DELETING.'
                type: string
              updates:
                description: |-
                  Updates names newer versions of the chart in its repository or registry, or among
                  its Git tags.
                properties:
                  latest:
                    description: Latest is the newest version of all.
                    type: string
                  patch:
                    description: Patch is the newest version with the same major and
                      minor version, if it is newer.
                    type: string
                type: object
              upgradeSteps:
                description: |-
                  UpgradeSteps are the chart versions that are still to come under upgrade.steps:
                  EachMinor, in order. The list includes the one that is being applied.
                items:
                  type: string
                type: array
                x-kubernetes-list-type: atomic
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name may have at most 63 characters, because it becomes
            a label value
          rule: size(self.metadata.name) <= 63
        - message: 'a Helm release name has at most 53 characters: shorten metadata.name,
            or set spec.name'
          rule: has(self.spec.name) || size(self.metadata.name) <= 53
        - message: 'spec.name is immutable. To rename the release: set deletionPolicy
            to KeepResources, delete the Operator, and apply it again'
          rule: '(has(self.spec.name) ? self.spec.name : self.metadata.name) == (has(oldSelf.spec.name)
            ? oldSelf.spec.name : oldSelf.metadata.name)'
        - message: an Operator cannot depend on itself
          rule: '!has(self.spec.dependsOn) || !(self.metadata.name in self.spec.dependsOn)'
    served: true
    storage: true
    subresources:
      status: {}
