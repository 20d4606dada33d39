import { datedFieldsOf } from '../diff/old-types.ts';
import { isBlocker } from '../inventory/decoding.ts';
import { suggestCommand } from '../inventory/inventory.ts';
import type { Job } from '../inventory/job.ts';
import { typeLevels } from '../inventory/operator-match.ts';
import * as waiting from '../inventory/waiting.ts';
import { groupBy, uniqueBy } from '../json/group.ts';
import { toDotted } from '../json/path.ts';

import { resourceId } from '../kinds/registry.ts';
import { templateOf } from '../kinds/templates.ts';
import { createdAt, describeRef } from '../objects/metadata.ts';
import { count, formatAge } from '../text/phrases.ts';
import type { Context, Report, Rule } from './rule.ts';

export const untouchedJob: Rule = {
  id: 'untouched-job',
  category: 'operator',
  summary: 'Jobs that no operator has touched for five minutes.',
  explanation: [
    'An operator writes a status or creates pods within seconds of seeing a job. A job with neither after five minutes has an operator that is missing, down, not watching its namespace, or stopped by an undecodable job.',
    'If an undecodable job is in sight, that job is reported instead and lists this one as stalled. If other namespaces cannot be read, this warning gives the command for an admin who can read them.',
  ],
  example: `
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: waiting
  namespace: team-b
  uid: 6f1c0d5e-0000-4000-8000-000000000001
  creationTimestamp: "2025-03-04T09:00:00Z" # and still no status
spec:
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      template:
        spec:
          containers:
            - {name: pytorch, image: example.com/trainer:1.0}
`,

  needs: (context) =>
    overdue(context).flatMap((job) => [
      ...waiting.peersRequests(job.kind, context.inventory, false),
      waiting.warningEventsRequest(job),
    ]),

  check(context) {
    const unexplained = overdue(context).filter((job) => !waiting.refusalEvent(job, context.evidence));
    return [...groupBy(unexplained, ({ kind }) => kind).values()].flatMap((jobs) => describe(jobs, context));
  },
};

function overdue({ inventory }: Context): Job[] {
  return inventory.selected
    .filter((job) => waiting.isUntouched(job) && waiting.ageOf(job, inventory) >= waiting.GRACE_MS)
    .sort((first, second) => waiting.ageOf(second, inventory) - waiting.ageOf(first, inventory));
}

function describe([oldest, ...others]: readonly [Job, ...Job[]], context: Context): Report[] {
  const { inventory } = context;
  const { kind } = oldest;
  const peers = waiting.peersOf(kind, context);
  if (peers.jobs.some(isBlocker)) return [];

  const newest = createdAt((others.at(-1) ?? oldest).raw) ?? Infinity;
  const servedSince = peers.jobs.find((job) => job.pods.length > 0 && (createdAt(job.raw) ?? 0) >= newest);
  const fromDump = inventory.snapshot.from === 'files';
  const age = formatAge(waiting.ageOf(oldest, inventory));
  const subject = others.length > 0 ? `This and ${count(others.length, `other ${kind.kind}`)} have` : 'This job has';
  const base = {
    severity: 'warning',
    object: oldest.ref,
    path: null,
    brief: 'Untouched: no operator has acted on it',
    affectedBrief: 'Untouched: no operator has acted on it',
    affected: others.map(({ ref }) => ref),
    evidence: [
      ...(servedSince ? [`${describeRef(servedSince.ref)} is no older, and has pods.`] : []),
      ...tooNewFields(oldest),
      ...(fromDump ? ['This rests on what the dump lacks, and counts the age up to now.'] : []),
    ],
    source: oldest.origin?.position([]),
  } satisfies Partial<Report>;
  const fact = `${subject} no status and no pods, ${age} after ${others.length > 0 ? 'the first' : 'it'} was created.`;

  if (servedSince) {
    const message = `${fact} The operator serves other jobs, so it is failing on ${others.length > 0 ? 'these' : 'this one'}.`;
    return [{ ...base, message, remedy: "Search the operator's log for the job's name." }];
  }
  if (peers.complete) {
    const message = `${fact} No ${kind.kind} is undecodable, so the operator is missing, down, or not watching this namespace.`;
    return [
      { ...base, message, remedy: `Check that ${oldest.operator.profile.operator} is running, and read its log.` },
    ];
  }
  return [
    {
      ...base,
      message: `${fact} The operator may be down, or stopped by an undecodable ${kind.kind} ${fromDump ? 'that is not in these files' : 'in a namespace that you cannot read'}.`,
      remedy: fromDump ? 'Check the whole cluster.' : 'Ask an admin to check every namespace.',
      // The admin has a kubeconfig and contexts of their own.
      commands: [suggestCommand({ sourceFlags: [] }, 'doctor', '-A', '--kind', resourceId(kind))],
    },
  ];
}

/** A probe whose only handler is dropped, for one, makes the pod invalid, and some operators only log that. */
function tooNewFields(job: Job): string[] {
  const { newest } = typeLevels(job.operator);
  const fields = job.roles.flatMap((role) => datedFieldsOf(templateOf(job.raw, role)));
  return uniqueBy(
    fields.filter(({ since }) => since > newest),
    ({ path }) => path.at(-1),
  )
    .slice(0, 3)
    .map(
      ({ path, since }) =>
        `${job.operator.profile.operator} drops ${toDotted(path)} (Kubernetes 1.${since}), which may leave the pod invalid.`,
    );
}
