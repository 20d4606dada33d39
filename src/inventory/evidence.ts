import { groupBy } from '../base/collections.ts';
import { stringifyJson } from '../base/json/lossless.ts';
import { isObject, type JsonObject } from '../base/json/value.ts';
import { listed } from '../base/text/phrases.ts';
import { Quoter, type Audience } from '../base/text/quoter.ts';
import { describeRef, type ObjectRef, refOf } from '../kube/metadata.ts';
import { resourceId, type ResourceName } from '../kube/resources.ts';
import type { Schema } from '../kube/schema.ts';

/** Something that was not checked. It is never to be taken for absent or healthy. */
export interface Skipped {
  what: string;
  reason: string;
}

export interface LogRequest {
  type: 'log';
  namespace: string;
  pod: string;
  container: string;
  previous: boolean;
  /** Each line starts with the kubelet's time, unless a dump was made without. */
  timestamps?: boolean;
  tail?: { lines: number; bytes: number };
  /** The logs of a job's pods have a budget of their own, and leave that of operators' logs alone. */
  purpose?: 'ranks';
}

export const tailOf = ({ tail }: LogRequest): { lines: number; bytes: number } =>
  tail ?? { lines: 300, bytes: 2 ** 20 };

/** Something beyond the jobs and pods that a rule needs to know, as data. */
export type EvidenceRequest = (
  | { type: 'list'; resource: ResourceName; namespace?: string; fieldSelector?: string; labelSelector?: string }
  | { type: 'object'; resource: ResourceName; namespace?: string; name: string }
  | { type: 'presence'; resource: ResourceName; namespace?: string; name: string }
  | { type: 'metadataList'; resource: ResourceName; namespace?: string }
  | LogRequest
  | { type: 'creation'; namespace: string; pod: JsonObject }
  | { type: 'submission'; job: JsonObject }
  | { type: 'schema'; apiVersion: string; kind: string }
  | { type: 'admission'; namespace: string; pod: JsonObject }
) & {
  /** Nothing is lost without it, so its being unreadable is not worth a line. */
  optional?: boolean;
};

/** What a server dry-run makes of a job. */
export type Submission =
  /** `stored` has the defaults and what webhooks changed. */
  | { outcome: 'accepted'; stored: JsonObject; isNameTaken: boolean }
  | { outcome: 'refused'; message: string; causes: { field: string; message: string }[] }
  | { outcome: 'no-namespace' }
  | { outcome: 'not-served'; versions: string[] };

interface Values {
  list: readonly JsonObject[];
  object: JsonObject;
  /** Its identity alone, so that nothing of a Secret's contents is ever held. */
  presence: JsonObject;
  /** The same, for every object of a resource. */
  metadataList: readonly JsonObject[];
  /** The last lines. */
  log: readonly string[];
  /** Why a server dry-run refuses the pod, if it does. */
  creation: { refusal?: string };
  submission: Submission;
  schema: Schema;
  /** The pod as a server dry-run returns it. */
  admission: JsonObject;
}

export type EvidenceValue = Values[keyof Values];
export type Answer<Value = EvidenceValue> =
  | { state: 'present'; value: Value }
  | { state: 'absent' }
  | { state: 'unreadable'; reason: string }
  /** The source cannot know, as a file cannot know what admission would do. */
  | { state: 'unasked' };

export type EvidenceSource = (request: EvidenceRequest) => Promise<Answer> | Answer;

export const withoutDryRuns =
  (source: EvidenceSource): EvidenceSource =>
  (request) =>
    ['admission', 'creation', 'submission'].includes(request.type) ? { state: 'unasked' } : source(request);

export const schemaRequest = ({
  ref: { apiVersion, kind },
}: {
  ref: ObjectRef;
}): EvidenceRequest & { type: 'schema' } => ({ type: 'schema', apiVersion, kind });

type Budget = EvidenceRequest['type'] | NonNullable<LogRequest['purpose']>;
const budgetOf = (request: EvidenceRequest): Budget => (request.type === 'log' && request.purpose) || request.type;

const MAX_REQUESTS: Record<Budget, number> = {
  ...{ list: 200, object: 200, presence: 200, metadataList: 100, schema: 40 },
  ...{ log: 20, ranks: 2048, admission: 25, creation: 50, submission: 200 },
};
const MAX_ROUNDS = 10;

export function keyOf(request: EvidenceRequest): string {
  const resource = 'resource' in request ? resourceId(request.resource) : undefined;
  return stringifyJson({ ...request, resource, optional: undefined });
}

/** De-duplicates, bounds and fetches what rules ask for, and remembers what could not be had. */
export class Evidence {
  readonly #entries = new Map<string, { request: EvidenceRequest; answer: Answer }>();
  readonly #asked = new Map<Budget, number>();

  constructor(private readonly source: EvidenceSource) {}

  /** `needs` is asked again while it names something new, since one answer can raise the next question. */
  async collect(needs: () => readonly EvidenceRequest[] | Promise<readonly EvidenceRequest[]>): Promise<void> {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const fetches: Promise<void>[] = [];
      for (const request of await needs()) {
        const key = keyOf(request);
        const known = this.#entries.get(key);
        if (known && !request.optional) known.request = request;
        if (known) continue;
        const entry = { request, answer: { state: 'unasked' } as Answer };
        this.#entries.set(key, entry);
        fetches.push(this.#fetch(request).then((answer) => void (entry.answer = answer)));
      }
      if (fetches.length === 0) return;
      await Promise.all(fetches);
    }
  }

  answer<Request extends EvidenceRequest>(request: Request): Answer<Values[Request['type']]> {
    return (this.#entries.get(keyOf(request))?.answer ?? { state: 'unasked' }) as Answer<Values[Request['type']]>;
  }

  value<Request extends EvidenceRequest>(request: Request): Values[Request['type']] | undefined {
    const answer = this.answer(request);
    return answer.state === 'present' ? answer.value : undefined;
  }

  /** One entry for each reason, however many requests it refused. */
  skipped(audience: Audience = {}): Skipped[] {
    const gaps = [...this.#entries.values()].flatMap(({ request, answer }) =>
      answer.state === 'unreadable' && !request.optional
        ? { what: describe(request), reason: quotedReason(request, answer.reason, audience) }
        : [],
    );
    return mergeSkipped(gaps);
  }

  async #fetch(request: EvidenceRequest): Promise<Answer> {
    const limit = MAX_REQUESTS[budgetOf(request)];
    const asked = this.#asked.get(budgetOf(request)) ?? 0;
    if (asked >= limit) {
      return { state: 'unreadable', reason: `one run makes at most ${limit} such requests; select fewer jobs` };
    }
    const answer = this.source(request);
    // A source that answers at once made no request.
    if (answer instanceof Promise) this.#asked.set(budgetOf(request), asked + 1);
    return answer;
  }
}

/** The server's answer to a dry-run may repeat the pod's values. A lack of rights is one word of ours. */
function quotedReason(request: EvidenceRequest, reason: string, audience: Audience): string {
  const sent = 'job' in request ? request.job : 'pod' in request && request.pod;
  return sent && isObject(sent) && reason.includes(' ') ? new Quoter(audience, [sent]).text(reason) : reason;
}

export function mergeSkipped(skipped: readonly Skipped[]): Skipped[] {
  return [...groupBy(skipped, ({ reason }) => reason)].map(([reason, gaps]) => ({
    what: listed([...new Set(gaps.map(({ what }) => what))], 8),
    reason,
  }));
}

function describe(request: EvidenceRequest): string {
  switch (request.type) {
    case 'list':
    case 'metadataList':
      return `${resourceId(request.resource)} in ${request.namespace ?? 'all namespaces'}`;
    case 'object':
      return `${request.resource.kind} ${request.namespace ? `${request.namespace}/` : ''}${request.name}`;
    case 'presence':
      return `${resourceId(request.resource)} in ${request.namespace ?? 'the cluster'}`;
    case 'log':
      return request.purpose
        ? `the log of pod ${request.namespace}/${request.pod}`
        : `the logs of pods in ${request.namespace}`;
    case 'creation':
      return `dry-runs of pods in ${request.namespace}`;
    case 'submission':
      return `a dry-run of ${describeRef(refOf(request.job))}`;
    case 'schema':
      return `the server's schema of ${request.kind}`;
    case 'admission':
      return `what admission does to pods in ${request.namespace}`;
  }
}
