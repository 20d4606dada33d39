import type { JsonObject } from '../base/json/value.ts';
import { PODS, type ResourceName } from '../kube/resources.ts';
import type { FailedConversion } from '../kube/webhooks.ts';
import type { EvidenceSource, Skipped } from './evidence.ts';
import type { Origin } from './job.ts';

/** How much of a resource a source shows. Only `complete` proves that an object does not exist. */
export type Coverage = 'complete' | 'partial' | 'forbidden' | 'not-captured';

/** Objects, evidence and a clock, wherever they came from. */
export interface Source {
  objects: readonly JsonObject[];
  origins?: ReadonlyMap<JsonObject, Origin>;
  ask: EvidenceSource;
  now: number;
  /** The user said when the files were captured. */
  isTimeGiven?: boolean;
  coverage: (resource: ResourceName) => Coverage;
  /** The answers are a cluster's, and not what some files happen to hold. */
  hasCluster: boolean;
  /** No log can be had, so none need be asked for. */
  lacksLogs?: boolean;
  /** They come from a snapshot, so a suggested command cannot name the cluster. */
  isRecorded?: boolean;
  /** Manifests that are judged as if they were applied now. Only their jobs are selected; the rest is the cluster's. */
  submitted?: ReadonlySet<JsonObject>;
  /** The only namespace that was read, if any. */
  namespace: string | undefined;
  /** The cluster has none of the CRDs that were looked for. */
  servesNoKind?: boolean;
  skipped: readonly Skipped[];
  /** The conversion webhooks that failed while the objects were listed. */
  failedConversions?: readonly FailedConversion[];
  /** Something that should have been readable was not, so the run must not pass for clean. */
  incomplete: boolean;
  /** How many files in folders were passed over, as they hold no job. */
  filesWithoutJobs?: number;
}

export const arePodsKnown = ({ coverage }: Source): boolean => ['complete', 'partial'].includes(coverage(PODS));
