import { stringifyJson } from '../../base/json/lossless.ts';
import type { Json } from '../../base/json/value.ts';
import { resourceType, type StructTable } from '../../decode/types.ts';
import type { CrdRules, Decoding } from '../kind.ts';
import { oneOf, requires } from '../shared/crd-rules.ts';

const CLUSTER: StructTable = {
  ClusterSpec: {
    headGroupSpec: 'HeadGroup',
    workerGroupSpecs: '[]WorkerGroup',
    'rayVersion managedBy': 'string',
    'enableInTreeAutoscaling suspend': 'bool',
    headServiceAnnotations: 'map[]string',
    autoscalerOptions: 'Autoscaler',
    authOptions: 'Auth',
    gcsFaultToleranceOptions: 'FaultTolerance',
    historyServerOptions: 'HistoryServer',
    networkPolicy: 'NetworkRules',
    tlsOptions: 'TLS',
    upgradeStrategy: 'UpgradeStrategy',
  },
  Group: { template: 'PodTemplateSpec', 'labels rayStartParams resources': 'map[]string' },
  // `replicas` left the head group in v1.0, and old manifests still have it.
  HeadGroup: {
    '...': 'Group',
    serviceType: 'string',
    headService: 'Service',
    enableIngress: 'bool',
    ingressOptions: 'Ingress',
    replicas: 'int32',
  },
  Ingress: { 'host path pathType': 'string', tls: '[]IngressTLS' },
  WorkerGroup: {
    '...': 'Group',
    groupName: 'string',
    'replicas minReplicas maxReplicas numOfHosts idleTimeoutSeconds priority': 'int32',
    suspend: 'bool',
    scaleStrategy: 'ScaleStrategy',
  },
  ScaleStrategy: { workersToDelete: '[]string' },
  Sidecar: { 'image imagePullPolicy': 'string', env: '[]EnvVar', resources: 'ResourceRequirements' },
  Autoscaler: {
    '...': 'Sidecar',
    'upscalingMode version': 'string',
    'command args': '[]string',
    idleTimeoutSeconds: 'int32',
    envFrom: '[]EnvFromSource',
    securityContext: 'SecurityContext',
    volumeMounts: '[]VolumeMount',
  },
  Auth: { 'mode secretName': 'string', enableK8sTokenAuth: 'bool' },
  FaultTolerance: {
    'backend externalStorageNamespace redisAddress': 'string',
    'redisUsername redisPassword': 'Credential',
    storage: 'Storage',
  },
  Credential: { value: 'string', valueFrom: 'EnvVarSource' },
  Storage: { 'claimName deletionPolicy storageClassName subPath': 'string', accessModes: '[]string', size: 'quantity' },
  HistoryServer: { collectorOptions: 'Sidecar' },
  NetworkRules: { mode: 'string', 'head worker': 'Traffic', workerGroups: '[]GroupTraffic' },
  Traffic: { ingressRules: '[]NetworkPolicyIngressRule', egressRules: '[]NetworkPolicyEgressRule' },
  GroupTraffic: { '...': 'Traffic', groupName: 'string' },
  TLS: { enabled: 'bool' },
  UpgradeStrategy: { type: 'string' },
  ClusterStatus: {
    'state reason': 'string',
    'availableWorkerReplicas desiredWorkerReplicas maxWorkerReplicas minWorkerReplicas readyWorkerReplicas': 'int32',
    'desiredCPU desiredGPU desiredMemory desiredTPU': 'quantity',
    conditions: '[]Condition',
    endpoints: 'map[]string',
    head: 'Head',
    lastUpdateTime: 'time',
    observedGeneration: 'int64',
    stateTransitionTimes: 'map[]time',
  },
  Head: { 'podIP podName serviceIP serviceName': 'string' },
};

export const RAY_CLUSTER_TYPE = resourceType({
  ...CLUSTER,
  Spec: { '...': 'ClusterSpec' },
  Status: { '...': 'ClusterStatus' },
});

export const RAY_JOB_TYPE = resourceType({
  ...CLUSTER,
  Spec: {
    rayClusterSpec: 'ClusterSpec',
    submitterPodTemplate: 'PodTemplateSpec',
    submitterConfig: 'SubmitterConfig',
    'entrypoint entrypointResources jobId managedBy runtimeEnv runtimeEnvYAML submissionMode': 'string',
    'entrypointNumCpus entrypointNumGpus': 'float',
    'activeDeadlineSeconds backoffLimit preRunningDeadlineSeconds ttlSecondsAfterFinished': 'int32',
    'shutdownAfterJobFinishes suspend': 'bool',
    'clusterSelector metadata': 'map[]string',
    deletionStrategy: 'DeletionStrategy',
  },
  SubmitterConfig: { backoffLimit: 'int32' },
  DeletionStrategy: { 'onSuccess onFailure': 'DeletionPolicy', deletionRules: '[]DeletionRule' },
  DeletionPolicy: { policy: 'string' },
  DeletionRule: { policy: 'string', condition: 'DeletionCondition' },
  DeletionCondition: { 'jobDeploymentStatus jobStatus': 'string', ttlSeconds: 'int32' },
  Status: {
    'dashboardURL jobDeploymentStatus jobId jobStatus message rayClusterName reason': 'string',
    'startTime endTime jobStatusCheckFailureStartTime': 'time',
    'failed succeeded': 'int32',
    observedGeneration: 'int64',
    rayClusterStatus: 'ClusterStatus',
    rayJobInfo: 'Times',
  },
  Times: { 'startTime endTime': 'time' },
});

export const RAY_SERVICE_TYPE = resourceType({
  ...CLUSTER,
  Spec: {
    rayClusterConfig: 'ClusterSpec',
    serveService: 'Service',
    upgradeStrategy: 'ServiceUpgrade',
    'serveConfigV2 managedBy': 'string',
    'excludeHeadPodFromServeSvc suspend': 'bool',
    'rayClusterDeletionDelaySeconds serviceUnhealthySecondThreshold deploymentUnhealthySecondThreshold': 'int32',
  },
  ServiceUpgrade: { type: 'string', clusterUpgradeOptions: 'UpgradeSteps' },
  UpgradeSteps: { 'maxSurgePercent stepSizePercent intervalSeconds': 'int32', gatewayClassName: 'string' },
  Status: {
    'activeServiceStatus pendingServiceStatus': 'Serving',
    conditions: '[]Condition',
    serviceStatus: 'string',
    lastUpdateTime: 'time',
    numServeEndpoints: 'int32',
    observedGeneration: 'int64',
  },
  Serving: {
    applicationStatuses: 'map[]Application',
    rayClusterName: 'string',
    rayClusterStatus: 'ClusterStatus',
    'targetCapacity trafficRoutedPercent': 'int32',
    lastTrafficMigratedTime: 'time',
  },
  Application: { '...': 'Health', serveDeploymentStatuses: 'map[]Health' },
  Health: { 'status message': 'string' },
});

export const RAY_RULES: CrdRules = {
  HeadGroup: requires('template'),
  WorkerGroup: requires('groupName template'),
  'Autoscaler.upscalingMode': oneOf('Default Aggressive Conservative'),
  'Autoscaler.version': oneOf('v1 v2'),
  'Auth.mode': oneOf('disabled token'),
  'UpgradeStrategy.type': oneOf('Recreate None'),
};

const DELETIONS = oneOf('DeleteCluster DeleteWorkers DeleteSelf DeleteNone');

export const RAY_JOB_RULES: CrdRules = {
  ...RAY_RULES,
  ClusterSpec: requires('headGroupSpec'),
  DeletionRule: requires('condition policy'),
  'DeletionRule.policy': DELETIONS,
  'DeletionPolicy.policy': DELETIONS,
  'DeletionCondition.jobStatus': oneOf('SUCCEEDED FAILED'),
};

/** The old field took JSON in base64, and the new one takes YAML, of which JSON is a part. */
function asRuntimeEnvYaml(value: Json): string {
  if (typeof value !== 'string') return stringifyJson(value);
  const decoded = /^[A-Za-z\d+/=\s]+$/.test(value) ? Buffer.from(value, 'base64').toString() : '';
  return /^\s*\{/.test(decoded) ? decoded : value;
}

export const RAY_JOB_RENAMED: Decoding['renamed'] = {
  'Spec.runtimeEnv': { path: ['runtimeEnvYAML'], convert: asRuntimeEnvYaml },
  'Spec.deletionPolicy': {
    path: ['deletionStrategy'],
    convert: (policy) => ({ onSuccess: { policy }, onFailure: { policy } }),
  },
};
