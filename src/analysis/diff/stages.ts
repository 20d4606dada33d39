import { groupBy } from '../../base/collections.ts';
import { stringifyJson } from '../../base/json/lossless.ts';
import { overlaps, samePath } from '../../base/json/path.ts';
import { at, isObject, objectAt, type Json, type JsonObject } from '../../base/json/value.ts';
import { roleOf } from '../../inventory/job-pods.ts';
import type { Job, JobPod } from '../../inventory/job.ts';
import type { Role } from '../../kinds/kind.ts';
import { templateOf } from '../../kinds/shared/templates.ts';
import { createdAt, isTerminating, kindOf } from '../../kube/metadata.ts';
import { compareTemplates, isLoss, type Mismatch } from './compare.ts';
import type { Stage } from './difference.ts';

/** Where a role's template ended up: in a pod, or failing that in a workload, or nowhere yet. */
export interface Outcome {
  pod: JobPod | undefined;
  /** The workload or nested job that was handed the template, and the template as it has it. */
  workload: JsonObject | undefined;
  handed?: Json;
}

/** A mismatch, with the first stage that shows it. */
export interface Loss extends Mismatch {
  lostAt: Stage;
  /** The template that asks for the setting. */
  template: Json | undefined;
  /** For a loss at `stored`: the pod has the written value all the same. */
  podHasIt?: boolean;
}

/** Outcomes that differ from the template in just the same ways. */
export interface Group {
  outcomes: [Outcome, ...Outcome[]];
  losses: Loss[];
}

export const lastStageOf = ({ pod, handed }: Outcome): Json | undefined => pod?.raw ?? handed;

export function outcomesOf(job: Job, role: Role): Outcome[] {
  const all = job.pods.filter((pod) => pod.role === role);
  const staying = all.filter((pod) => !isTerminating(pod.raw));
  const pods = staying.length > 0 ? staying : all;
  const templateIn = (workload: JsonObject | undefined): Json | undefined => {
    const nested = job.nested.find(({ raw }) => raw === workload);
    const sameRole = nested?.roles.find(({ name }) => name === role.name);
    return nested ? sameRole && templateOf(nested.raw, sameRole) : at(workload, 'spec', 'template');
  };
  const outcome = (pod: JobPod | undefined, workload: JsonObject | undefined): Outcome => ({
    pod,
    workload,
    handed: templateIn(workload),
  });
  if (pods.length > 0) return pods.map((pod) => outcome(pod, workloadOf(pod)));
  // During an upgrade, the newest has the job's present template.
  const newestFirst = job.children.toSorted((first, second) => (createdAt(second) ?? 0) - (createdAt(first) ?? 0));
  const workload = newestFirst.find((child) => {
    const template = templateIn(child);
    return (
      isObject(template) &&
      (job.nested.some(({ raw }) => raw === child) || roleOf(template, job.raw, job.kind, job.roles) === role)
    );
  });
  return [outcome(undefined, workload)];
}

/** The outermost owner that passed this pod's template on. Above a pod, owners have that other pod's template. */
function workloadOf({ via }: JobPod): JsonObject | undefined {
  const firstPod = via.findIndex((owner) => kindOf(owner) === 'Pod');
  return firstPod < 0 ? via.at(-1) : via[firstPod - 1];
}

export function writtenTemplateOf(job: Job, role: Role): Json | undefined {
  // The fields of a composed template are traced to the stored job as settings of the job itself.
  const written = role.composed ? undefined : job.written?.raw;
  const sameRole = written && job.operator.profile.pods.roles(written).find(({ name }) => name === role.name);
  return sameRole && at(written, ...sameRole.template);
}

/** Follows one template through the workload to the pod. */
export function traceTemplate(template: Json | undefined, outcome: Outcome, everything: boolean): Loss[] {
  const last = lastStageOf(outcome);
  if (last === undefined) return [];
  const mismatches = compareTemplates(template, last, everything);
  const inWorkload = mismatches.length > 0 && outcome.handed;
  const earlier = inWorkload ? compareTemplates(template, inWorkload, everything) : [];
  return mismatches.map((mismatch) => {
    const first = earlier.find((other) => overlaps(other.path, mismatch.path) && isLoss(other) === isLoss(mismatch));
    const change = first?.change === 'dropped' ? 'dropped' : mismatch.change;
    return { ...mismatch, change, template, lostAt: first ? 'workload' : 'pod' };
  });
}

/** Follows a role from what was written, where that is known, to each of its pods. */
export function traceRole(job: Job, role: Role, everything: boolean): Group[] {
  const stored = templateOf(job.raw, role);
  const written = writtenTemplateOf(job, role);
  const beforeStored = written === undefined ? [] : compareTemplates(written, stored).filter(isLoss);

  return groupOutcomes(outcomesOf(job, role), (outcome) => {
    const later = traceTemplate(stored, outcome, everything);
    if (beforeStored.length === 0) return later;
    const last = lastStageOf(outcome);
    const overall = last === undefined ? undefined : compareTemplates(written, last).filter(isLoss);
    const early = beforeStored.map((mismatch): Loss => {
      const final = overall?.find(({ path }) => samePath(path, mismatch.path));
      const podHasIt = overall !== undefined && !overall.some(({ path }) => overlaps(path, mismatch.path));
      const { actual, actualPath } = final ?? mismatch;
      return { ...mismatch, actual, actualPath, template: written, lostAt: 'stored', podHasIt };
    });
    const repeatsEarly = (loss: Loss): boolean => !isLoss(loss) && early.some(({ path }) => samePath(path, loss.path));
    return [...early, ...later.filter((loss) => !repeatsEarly(loss))];
  });
}

export function groupOutcomes(outcomes: readonly Outcome[], trace: (outcome: Outcome) => Loss[]): Group[] {
  const traced = outcomes.map((outcome) => ({ outcome, losses: trace(outcome) }));
  const signature = ({ losses }: { losses: Loss[] }): string =>
    losses.length === 0
      ? ''
      : stringifyJson(losses.map(({ path, lostAt, actual, podHasIt }) => [path, lostAt, actual, podHasIt]));
  return [...groupBy(traced, signature).values()].map(([first, ...rest]) => ({
    outcomes: [first.outcome, ...rest.map(({ outcome }) => outcome)],
    losses: first.losses,
  }));
}

/** The pod that the last template before admission would make, labelled like the real one so that webhooks match it. */
export function probePod(template: Json | undefined, { pod, handed }: Outcome): JsonObject {
  const source = handed ?? template;
  const labels = { ...objectAt(pod?.raw, 'metadata', 'labels'), ...objectAt(source, 'metadata', 'labels') };
  const annotations = objectAt(source, 'metadata', 'annotations');
  const metadata = { generateName: 'mljob-probe-', labels, annotations };
  return { apiVersion: 'v1', kind: 'Pod', metadata, spec: objectAt(source, 'spec') };
}
