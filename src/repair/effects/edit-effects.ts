// From the fields that an edit changes to what the job's controller does about them.
import { groupBy, sum } from '../../base/collections.ts';
import { leafPathsOf } from '../../base/json/changes.ts';
import { startsWith, toPointer, type Path } from '../../base/json/path.ts';
import { at, type JsonObject } from '../../base/json/value.ts';
import { decodeJob } from '../../inventory/decoding.ts';
import { allPodsOf, isFinished, type Job } from '../../inventory/job.ts';
import type { EditCause, EditEffect, EditRule } from '../../kinds/editing.ts';
import { isRunningPod } from './forecast.ts';

export interface FieldEffect extends EditEffect {
  /** The field that the rule is for. */
  path: Path;
}

/** Gravest first. */
const CAUSES: readonly EditCause[] = [
  'time-to-live',
  'deadline',
  'backoff-limit',
  'clean-pod-policy',
  'suspend',
  'restart',
  'rollout',
  'near-deadline',
  'scale-down',
  'unknown',
  'ignored',
  'new-pods',
  'not-in-pods',
];

/** A label or annotation that a controller acts on has that controller's domain as its prefix. */
const INERT_KEY = /^([^/]*|(app|kubectl)\.kubernetes\.io\/.*|kubectl-mljob\/.*)$/;

function ruleFor(job: Job, desired: JsonObject, path: Path): { rule: EditRule; path: Path } {
  const { editing, pods } = job.operator.profile;
  // The controller never read a key that its types lack.
  if (decodeJob(job).unknown.some((key) => startsWith(path, key.path))) return { rule: 'not-in-pods', path };
  const isInTemplate = [...job.roles, ...pods.roles(desired)].some(({ template, composed }) =>
    composed ? composed.sources.some(({ from }) => startsWith(path, from)) : startsWith(path, template),
  );
  const steps = toPointer(path).split('/');
  for (const [pointer, rule] of Object.entries(editing.fields)) {
    const pattern = pointer.split('/');
    if (pattern.length <= steps.length && pattern.every((step, index) => step === '*' || step === steps[index]))
      return { rule, path: path.slice(0, pattern.length - 1) };
  }
  if (isInTemplate) return { rule: editing.templates, path };
  const isInert = path[0] === 'metadata' && INERT_KEY.test(String(path[2] ?? ''));
  return { rule: isInert ? 'not-in-pods' : 'unknown', path };
}

/** `pods` are the job's, or those that it will be given. `paths` are judged as if they had changed too. */
export function fieldEffects(
  job: Job,
  desired: JsonObject,
  { now, pods = allPodsOf(job), paths = [] }: { now: number; pods?: readonly JsonObject[]; paths?: readonly Path[] },
): FieldEffect[] {
  const running = pods.filter(isRunningPod);
  const podsAt = (path: Path): JsonObject[] => {
    const role = job.roles.find(({ template }) => template.length > 2 && startsWith(path, template.slice(0, -1)));
    const others = new Set(job.pods.filter((pod) => role && pod.role !== role).map(({ raw }) => raw));
    return running.filter((pod) => !others.has(pod));
  };
  const rules = [...leafPathsOf(job.raw, desired), ...paths].map((path) => ruleFor(job, desired, path));
  return [...groupBy(rules, ({ path }) => toPointer(path)).values()]
    .map(([{ rule, path }]): FieldEffect => {
      if (typeof rule === 'string') return { cause: rule, path };
      const effect = rule({
        job: desired,
        value: at(desired, ...path),
        pods: podsAt(path),
        isFinished: isFinished(job),
        now,
      });
      return { ...(typeof effect === 'string' ? { cause: effect } : effect), path };
    })
    .sort((first, second) => CAUSES.indexOf(first.cause) - CAUSES.indexOf(second.cause));
}

/** The pods that go when several fields each take some. Two fields of one role count once. */
export function scaledDown(effects: readonly FieldEffect[]): NonNullable<EditEffect['only']> {
  const parts = [...groupBy(effects, ({ path }) => toPointer(path.slice(0, -1))).values()].flatMap(
    (same) => same.find(({ only }) => only)?.only ?? [],
  );
  return { count: sum(parts.map(({ count }) => count)), among: parts.flatMap(({ among }) => among) };
}
