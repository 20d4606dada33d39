// What the API server would say to a job that has not been submitted.
import { withValue } from '../../base/json/changes.ts';
import type { Path } from '../../base/json/path.ts';
import { at, isList, isObject, type Json, type JsonObject } from '../../base/json/value.ts';
import type { EvidenceRequest } from '../../inventory/evidence.ts';
import type { Context } from '../../inventory/inventory.ts';
import type { Job } from '../../inventory/job.ts';
import { submittedJobs, submittedWith } from '../../inventory/submitted.ts';
import { JOB_QUEUE } from '../../kinds/queue-registry.ts';
import { kindOf, labelOf, nameOf } from '../../kube/metadata.ts';
import { type FailedWebhook, failedWebhookIn } from '../../kube/webhooks.ts';
import { isFilledIn } from './unfilled.ts';

export type JobRefusal =
  | { type: 'no-namespace' | 'name-taken' }
  | { type: 'not-served'; versions: string[] }
  | { type: 'webhook-down'; webhook: FailedWebhook }
  /** A webhook misses an object that the same input creates, which says nothing about the job. */
  | { type: 'awaits-input'; object: JsonObject }
  /** `mayBeSymptom`: a value that does not decode, or a key that is misspelt elsewhere, would get this answer. */
  | { type: 'refused'; message: string; path: Path | undefined; mayBeSymptom: boolean };

type Request = EvidenceRequest & { type: 'submission' };

export const submissionOf = (job: Job): Request => ({ type: 'submission', job: job.raw });

export function isSuspendedIn(raw: JsonObject, { operator }: Job): boolean {
  const { suspend } = operator.profile.editing;
  return !!suspend && at(raw, ...suspend) === true;
}

/** Only a job that is sent unsuspended shows whether a queue's webhook suspends it. */
function unsuspended(job: Job): Request | undefined {
  const { suspend } = job.operator.profile.editing;
  if (!suspend || !isSuspendedIn(job.raw, job)) return suspend && submissionOf(job);
  if (!labelOf(job.raw, JOB_QUEUE.queueLabel)) return undefined;
  return { type: 'submission', job: withValue(job.raw, suspend, false), optional: true };
}

export const submissionRequests = ({ inventory }: Context): EvidenceRequest[] =>
  submittedJobs(inventory)
    .filter(isFilledIn)
    .flatMap((job) => [submissionOf(job), unsuspended(job) ?? []].flat());

/** The job as it would be stored, if the server would take it. */
export function storedFormOf(job: Job, { evidence }: Context, request = submissionOf(job)): JsonObject | undefined {
  const answer = evidence.value(request);
  return answer?.outcome === 'accepted' ? answer.stored : undefined;
}

export function isIntercepted(job: Job, context: Context): boolean | undefined {
  const request = unsuspended(job);
  const stored = request && storedFormOf(job, context, request);
  return stored && isSuspendedIn(stored, job);
}

export function refusalsOf(job: Job, { inventory, evidence }: Context): JobRefusal[] {
  const answer = evidence.value(submissionOf(job));
  if (!answer) return [];
  if (answer.outcome === 'accepted')
    // A maker is meant to be applied again and again.
    return answer.isNameTaken && !job.kind.makes ? [{ type: 'name-taken' }] : [];
  if (answer.outcome === 'no-namespace') return [{ type: answer.outcome }];
  if (answer.outcome === 'not-served') return [{ type: answer.outcome, versions: answer.versions }];

  const { message, causes } = answer;
  const webhook = failedWebhookIn(message);
  if (webhook) return [{ type: 'webhook-down', webhook }];
  const [, missingKind = '', missingName] = NOT_FOUND.exec(message) ?? [];
  const object = submittedWith(job, inventory).find(
    (one) => nameOf(one) === missingName && missingKind.toLowerCase().startsWith(kindOf(one).toLowerCase()),
  );
  if (object) return [{ type: 'awaits-input', object }];
  const refused = (text: string, field: string | undefined): JobRefusal => ({
    ...{ type: 'refused', message: text, mayBeSymptom: /Required value|cannot be handled as a/.test(text) },
    path: (missingName && pathOfValue(job.raw.spec, missingName, ['spec'])) || pathOfField(job.raw, field),
  });
  return causes.length > 0
    ? causes.map((cause) => refused(`${cause.field}: ${cause.message}`, cause.field))
    : [refused(message, FIELD.exec(message)?.[1])];
}

// https://github.com/kubernetes/apimachinery/blob/v0.34.0/pkg/api/errors/errors.go
const NOT_FOUND = /([\w.-]+) "([^"]+)" not found/;
// https://github.com/kubernetes/apimachinery/blob/v0.34.0/pkg/util/validation/field/errors.go
const FIELD = /(?:^|: )\[?((?:spec|metadata)\.[^\s:]+): [A-Z]/;
const MAX_DEPTH = 3;

/** The jobs' own references, such as a queue or a runtime, are near the top of the spec. */
function pathOfValue(value: Json | undefined, wanted: string, path: Path): Path | undefined {
  if (value === wanted) return path;
  if (!isObject(value) || path.length >= MAX_DEPTH) return undefined;
  return Object.keys(value)
    .map((key) => pathOfValue(value[key], wanted, [...path, key]))
    .find(Boolean);
}

/** As much of `spec.containers[0].resources.limits.nvidia.com/gpu` as the job has, and one step that it lacks. */
function pathOfField(job: JsonObject, field: string | undefined): Path | undefined {
  const path: (string | number)[] = [];
  let rest = field?.replace(/\[([^\]]*)\]/g, '.$1') ?? '';
  while (rest) {
    const here = at(job, ...path);
    const steps = isList(here) ? [...here.keys()] : isObject(here) ? Object.keys(here) : [];
    const step = steps.findLast((one) => `${rest.toLowerCase()}.`.startsWith(`${String(one).toLowerCase()}.`));
    if (step === undefined)
      return path.length > 0 ? [...path, ...(isObject(here) ? rest.split('.', 1) : [])] : undefined;
    path.push(step);
    rest = rest.slice(String(step).length + 1);
  }
  return path.length > 0 ? path : undefined;
}
