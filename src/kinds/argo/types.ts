import { resourceType, type StructTable } from '../../decode/types.ts';
import type { CrdRules, Decoding } from '../kind.ts';
import { atLeast, oneOf, requires } from '../shared/crd-rules.ts';

const SECRET = 'SecretKeySelector';
/** Argo's own string type, which takes numbers and booleans too. */
const ANY_SCALAR = 'any';

const ARTIFACTS: StructTable = {
  Location: {
    archiveLogs: 'bool',
    ...{ s3: 'S3', git: 'Git', http: 'HTTPArtifact', artifactory: 'Artifactory', hdfs: 'HDFS' },
    ...{ raw: 'Raw', oss: 'OSS', gcs: 'GCS', azure: 'Azure', plugin: 'ArtifactPlugin' },
  },
  Artifact: {
    '...': 'Location',
    'name path subPath from fromExpression globalName': 'string',
    'optional recurseMode deleted': 'bool',
    mode: 'int32',
    archive: 'Archive',
    artifactGC: 'ArtifactGC',
  },
  Archive: { 'none zip': 'Empty', tar: 'Tar' },
  Tar: { compressionLevel: 'int32' },
  ArtifactGC: { 'strategy serviceAccountName': 'string', podMetadata: 'Metadata' },
  S3: {
    'endpoint bucket key region roleARN addressingStyle': 'string',
    'insecure useSDKCreds': 'bool',
    'accessKeySecret secretKeySecret sessionTokenSecret caSecret': SECRET,
    createBucketIfNotPresent: 'NewBucket',
    encryptionOptions: 'Encryption',
  },
  NewBucket: { objectLocking: 'bool' },
  Encryption: {
    'kmsKeyId kmsEncryptionContext': 'string',
    enableEncryption: 'bool',
    serverSideCustomerKeySecret: SECRET,
  },
  Login: { 'usernameSecret passwordSecret': SECRET },
  Git: {
    '...': 'Login',
    'repo revision branch': 'string',
    'disableSubmodules insecureIgnoreHostKey insecureSkipTLS singleBranch': 'bool',
    depth: 'int64',
    fetch: '[]string',
    sshPrivateKeySecret: SECRET,
  },
  HTTPArtifact: { url: 'string', headers: '[]HTTPHeader', auth: 'HTTPAuth', saveStreamViaFile: 'bool' },
  HTTPAuth: { basicAuth: 'Login', clientCert: 'ClientCert', oauth2: 'OAuth2' },
  ClientCert: { 'clientCertSecret clientKeySecret': SECRET },
  OAuth2: {
    'clientIDSecret clientSecretSecret tokenURLSecret': SECRET,
    scopes: '[]string',
    endpointParams: '[]KeyValue',
  },
  Artifactory: { '...': 'Login', url: 'string' },
  HDFS: {
    'path hdfsUser dataTransferProtection krbRealm krbUsername krbServicePrincipalName': 'string',
    addresses: '[]string',
    force: 'bool',
    'krbCCacheSecret krbKeytabSecret': SECRET,
    krbConfigConfigMap: 'ConfigMapKeySelector',
  },
  Raw: { data: 'string' },
  OSS: {
    'endpoint bucket key securityToken': 'string',
    'createBucketIfNotPresent useSDKCreds': 'bool',
    'accessKeySecret secretKeySecret': SECRET,
    lifecycleRule: 'LifecycleRule',
  },
  LifecycleRule: { 'markDeletionAfterDays markInfrequentAccessAfterDays': 'int32' },
  GCS: { 'bucket key': 'string', serviceAccountKeySecret: SECRET },
  Azure: { 'endpoint container blob': 'string', useSDKCreds: 'bool', accountKeySecret: SECRET },
  ArtifactPlugin: { 'name key configuration': 'string', connectionTimeoutSeconds: 'int32' },
};

const FLOW: StructTable = {
  Arguments: { parameters: '[]Parameter', artifacts: '[]Artifact' },
  Outputs: { '...': 'Arguments', 'result exitCode': 'string' },
  Parameter: {
    'name globalName': 'string',
    'value default description': ANY_SCALAR,
    enum: `[]${ANY_SCALAR}`,
    valueFrom: 'ValueFrom',
  },
  ValueFrom: {
    'path jsonPath jqFilter event parameter expression': 'string',
    default: ANY_SCALAR,
    supplied: 'Empty',
    configMapKeyRef: 'ConfigMapKeySelector',
  },
  Call: {
    'name template when withParam onExit': 'string',
    arguments: 'Arguments',
    templateRef: 'TemplateRef',
    inline: 'Template',
    withItems: '[]any',
    withSequence: 'Sequence',
    continueOn: 'ContinueOn',
    hooks: 'map[]Hook',
  },
  Step: { '...': 'Call', '*': 'refused' },
  Task: { '...': 'Call', dependencies: '[]string', depends: 'string' },
  DAG: { tasks: '[]Task', target: 'string', failFast: 'bool' },
  TemplateRef: { 'name template': 'string', clusterScope: 'bool' },
  Sequence: { 'count start end': 'intOrString', format: 'string' },
  ContinueOn: { 'error failed': 'bool' },
  Hook: { 'template expression': 'string', arguments: 'Arguments', templateRef: 'TemplateRef' },
  RetryStrategy: {
    'retryPolicy expression': 'string',
    limit: 'intOrString',
    backoff: 'Backoff',
    affinity: 'RetryAffinity',
  },
  Backoff: { 'duration maxDuration cap': 'string', factor: 'intOrString' },
  RetryAffinity: { nodeAntiAffinity: 'Empty' },
  // The singular forms left in v4.
  Synchronization: { mutexes: '[]Mutex', semaphores: '[]Semaphore', mutex: 'Mutex', semaphore: 'Semaphore' },
  Mutex: { 'name namespace': 'string', database: 'bool' },
  Semaphore: { namespace: 'string', configMapKeyRef: 'ConfigMapKeySelector', database: 'DatabaseKey' },
  DatabaseKey: { key: 'string' },
  Metrics: { prometheus: '[]Metric' },
  Metric: {
    'name help when': 'string',
    labels: '[]KeyValue',
    counter: 'Counter',
    gauge: 'Gauge',
    histogram: 'Histogram',
  },
  Counter: { value: 'string' },
  Gauge: { 'value operation': 'string', realtime: 'bool' },
  Histogram: { value: 'string', buckets: `[]${ANY_SCALAR}` },
};

const TEMPLATES: StructTable = {
  /** What a template and the whole workflow can both set. */
  Settings: {
    'serviceAccountName schedulerName podSpecPatch': 'string',
    automountServiceAccountToken: 'bool',
    parallelism: 'int64',
    priority: 'int32',
    nodeSelector: 'map[]string',
    affinity: 'Affinity',
    tolerations: '[]Toleration',
    hostAliases: '[]HostAlias',
    securityContext: 'PodSecurityContext',
    volumes: '[]Volume',
    podResources: 'ResourceRequirements',
    resourceClaims: '[]PodResourceClaim',
    executor: 'Executor',
    metrics: 'Metrics',
    retryStrategy: 'RetryStrategy',
    synchronization: 'Synchronization',
  },
  Template: {
    '...': 'Settings',
    'name priorityClassName timeout pendingTimeout': 'string',
    'daemon failFast': 'bool',
    activeDeadlineSeconds: 'intOrString',
    annotations: 'map[]string',
    ...{
      inputs: 'Arguments',
      outputs: 'Outputs',
      metadata: 'Metadata',
      archiveLocation: 'Location',
      memoize: 'Memoize',
    },
    ...{ container: 'Container', script: 'Script', containerSet: 'ContainerSet', resource: 'Manifest', data: 'Data' },
    ...{ steps: '[][]Step', dag: 'DAG', suspend: 'Suspend', http: 'HTTPCall', plugin: 'map[]any' },
    'initContainers sidecars': '[]UserContainer',
  },
  Script: { '...': 'Container', source: 'string' },
  UserContainer: { '...': 'Container', mirrorVolumeMounts: 'bool' },
  ContainerSet: { containers: '[]SetMember', volumeMounts: '[]VolumeMount', retryStrategy: 'SetRetries' },
  SetMember: { '...': 'Container', dependencies: '[]string' },
  SetRetries: { duration: 'string', retries: 'intOrString' },
  Manifest: {
    'action manifest mergeStrategy successCondition failureCondition': 'string',
    flags: '[]string',
    setOwnerReference: 'bool',
    manifestFrom: 'ManifestFrom',
  },
  ManifestFrom: { artifact: 'Artifact' },
  Data: { source: 'DataSource', transformation: '[]Expression' },
  DataSource: { artifactPaths: 'Artifact' },
  Suspend: { duration: 'string' },
  HTTPCall: {
    'method url body successCondition': 'string',
    headers: '[]CallHeader',
    timeoutSeconds: 'int64',
    insecureSkipVerify: 'bool',
    bodyFrom: 'Body',
  },
  CallHeader: { 'name value': 'string', valueFrom: 'HeaderSource' },
  HeaderSource: { secretKeyRef: SECRET },
  Body: { bytes: 'string' },
  Memoize: { 'key maxAge': 'string', cache: 'Cache' },
  // Before v3.6 this was a key selector.
  Cache: { configMap: 'ConfigMapKeySelector' },
  Executor: { serviceAccountName: 'string' },
};

export const WORKFLOW_STRUCTS: StructTable = {
  ...ARTIFACTS,
  ...FLOW,
  ...TEMPLATES,
  Empty: {},
  KeyValue: { 'key value': 'string' },
  Expression: { expression: 'string' },
  Metadata: { 'labels annotations': 'map[]string' },
  Spec: {
    '...': 'Settings',
    'entrypoint onExit dnsPolicy podPriorityClassName shutdown': 'string',
    'suspend hostNetwork archiveLogs': 'bool',
    activeDeadlineSeconds: 'int64',
    podPriority: 'int32',
    ...{ templates: '[]Template', templateDefaults: 'Template', arguments: 'Arguments', hooks: 'map[]Hook' },
    ...{ podMetadata: 'Metadata', workflowMetadata: 'WorkflowMetadata', workflowTemplateRef: 'WorkflowRef' },
    ...{ podGC: 'PodGC', volumeClaimGC: 'ClaimGC', artifactGC: 'WorkflowGC', ttlStrategy: 'TTL' },
    artifactRepositoryRef: 'RepositoryRef',
    dnsConfig: 'PodDNSConfig',
    imagePullSecrets: '[]LocalObjectReference',
    volumeClaimTemplates: '[]PersistentVolumeClaim',
    podDisruptionBudget: 'PodDisruptionBudgetSpec',
    executorPlugins: '[]ExecutorPlugin',
  },
  ExecutorPlugin: { metadata: 'ObjectMeta', spec: 'PluginSpec' },
  PluginSpec: { sidecar: 'PluginSidecar' },
  PluginSidecar: { automountServiceAccountToken: 'bool', container: 'Container' },
  WorkflowMetadata: { '...': 'Metadata', labelsFrom: 'map[]Expression' },
  WorkflowRef: { name: 'string', clusterScope: 'bool' },
  PodGC: { 'strategy deleteDelayDuration': 'string', labelSelector: 'LabelSelector' },
  ClaimGC: { strategy: 'string' },
  WorkflowGC: { '...': 'ArtifactGC', podSpecPatch: 'string', forceFinalizerRemoval: 'bool' },
  TTL: { 'secondsAfterCompletion secondsAfterSuccess secondsAfterFailure': 'int32' },
  RepositoryRef: { 'configMap key': 'string' },
  Status: { 'phase message progress': 'string', 'startedAt finishedAt': 'time', nodes: 'map[]Node', '*': 'open' },
  Node: { 'id name templateName type phase message': 'string', 'startedAt finishedAt': 'time', '*': 'open' },
};

export const WORKFLOW_TYPE = resourceType(WORKFLOW_STRUCTS);

export const WORKFLOW_RULES: CrdRules = {
  Parameter: requires('name'),
  Artifact: requires('name'),
  Manifest: requires('action'),
  'Manifest.action': oneOf('get create apply delete replace patch'),
  'RetryStrategy.retryPolicy': oneOf('Always OnFailure OnError OnTransientError'),
  'PodGC.strategy': { enum: ['', 'OnPodCompletion', 'OnPodSuccess', 'OnWorkflowCompletion', 'OnWorkflowSuccess'] },
  'Spec.parallelism': atLeast(1),
  'Template.parallelism': atLeast(1),
};

const unconverted = (): undefined => undefined;

// https://argo-workflows.readthedocs.io/en/latest/deprecations/
export const WORKFLOW_RENAMED: Decoding['renamed'] = {
  'Spec.ttlSecondsAfterFinished': { path: ['ttlStrategy', 'secondsAfterCompletion'] },
  'Spec.podPriority': { path: ['podPriorityClassName'], convert: unconverted },
  'Template.priority': { path: ['priorityClassName'], convert: unconverted },
  'Synchronization.mutex': { path: ['mutexes'], convert: (one) => [one] },
  'Synchronization.semaphore': { path: ['semaphores'], convert: (one) => [one] },
};
