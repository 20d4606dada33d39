import {
  type Blockage,
  undecodableRequests,
  type UndecodableValue,
  undecodableValuesIn,
} from '../analysis/spec/undecodable.ts';
import { memoize } from '../base/memoize.ts';
import { capitalise, count } from '../base/text/phrases.ts';
import { Quoter } from '../base/text/quoter.ts';
import type { DecodeError } from '../decode/decoder.ts';
import { describeDecodeError, describeRange, describeType } from '../decode/describe.ts';
import type { Inventory } from '../inventory/inventory.ts';
import type { Embedded, Job } from '../inventory/job.ts';
import { authorOf } from '../kube/author.ts';
import { qualifiedName } from '../kube/metadata.ts';
import { resourceId } from '../kube/resources.ts';
import { briefName, fieldName, subjectOf } from '../kube/subject.ts';
import type { Report, Rule } from './engine/rule.ts';
import { repairCommand } from './report/fix-advice.ts';
import { adviceToWrite, fixFor } from './report/fix-offer.ts';
import { impactOf } from './report/impact.ts';

export const undecodableValue: Rule = {
  id: 'undecodable-value',
  category: 'undecodable',
  summary: "A value that the operator's Go decoder rejects.",
  explanation: [
    'Operators decode jobs into Go structs. A boolean where a string belongs, a map where a list belongs, 4GB as a quantity or 2d as a duration fails that decoding, in the spec or in the status. A loose or old CRD lets the value in, so checking against the CRD finds nothing.',
    'Most operators decode all their jobs at once. One bad job then stops them for every team: new jobs get no pods, running jobs keep a stale status, and the log does not name the job. tf-operator v0.2 to v1.2 and pytorch-operator read one job at a time, and mark only the bad one Failed. The finding says which applies, and how sure that is.',
    'Fix every reported value: the operator recovers by itself within seconds. Labels, suspending the job and a Failed condition do not help, as they are read after decoding. A bad value in a field that the operator is too old to know is only a warning.',
  ],
  example: `
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata: {name: allreduce}
spec:
  mpiReplicaSpecs:
    Launcher:
      template:
        spec:
          containers:
            - name: launcher
              image: example.com/trainer:1.0
              env:
                - name: USE_AMP
                  value: true # must be "true"
`,

  needs: undecodableRequests,
  check: (context) => undecodableValuesIn(context).map((one) => withEffect(one, context.inventory)),
};

function withEffect({ job, fault, effect }: UndecodableValue, inventory: Inventory): Report {
  const report = reportValue(job, fault, inventory);
  const adding = (sentence: string, severity = report.severity): Report => ({
    ...report,
    severity,
    message: `${report.message} ${sentence}`,
  });
  switch (effect.type) {
    case 'embedded':
      return adding(
        effect.embedded ? handedOn(job, effect.embedded) : 'The API server will reject the object that has it.',
      );
    case 'tolerated':
      return adding(
        `${effect.operator} takes it, but later releases do not, and the job would then stop them.`,
        'warning',
      );
    case 'against-crd':
      return { ...adding('The CRD rejects it too.'), repeats: 'schema-violation' };
    case 'rejected':
      return adding('The API server rejects the job.');
    case 'skipped':
      return adding(
        `${job.operator.profile.operator} predates this field (Kubernetes 1.${effect.since}) and skips it; a newer operator would not.`,
        'warning',
      );
    case 'fatal':
      return { ...report, impact: impactOf(job), ...(effect.blockage && describeBlockage(job, effect.blockage)) };
  }
}

// Findings that share one list are one cause to the jobs on it.
const refsOf = memoize((jobs: readonly Job[]) => jobs.map(({ ref }) => ref));

const describeBlockage = (job: Job, { stalled, stale, loggedBy }: Blockage): Partial<Report> => ({
  affected: refsOf(stalled),
  affectedBrief: `Blocked by ${qualifiedName(job.ref)}`,
  evidence: [
    ...(stalled.length > 0 ? [`${count(stalled.length, 'other job has', 'other jobs have')} no pods.`] : []),
    ...(stale.length > 0 ? [`The status of ${count(stale.length, 'started job')} is no longer kept up to date.`] : []),
    ...(loggedBy ? [`The log of the operator's pod ${loggedBy} has a decode error that fits.`] : []),
  ],
});

function handedOn(job: Job, { kind, profile }: Embedded): string {
  const {
    operator,
    decoding: { checksEmbedded },
  } = job.operator.profile;
  if (checksEmbedded?.includes(resourceId(kind)))
    return `${operator}'s webhook rejects it; without the webhook, no ${kind.kind} can be made from it.`;
  const effect = {
    server: 'will be rejected by the API server',
    object: `will be failed by ${profile.operator}`,
    list: `will be rejected by its CRD, or else stop ${profile.operator} for everyone`,
  }[profile.decoding.scope];
  return `${operator} does not check it. Each ${kind.kind} that is made from it ${effect}.`;
}

function reportValue(job: Job, fault: DecodeError, inventory: Inventory): Report {
  const { path, value, type } = fault;
  const quoter = Quoter.at(inventory.query.reader, job.raw, path);
  const fix = fixFor(job, fault, quoter);
  const subject = subjectOf(job.raw, path);
  const advice = adviceToWrite(fix, fault, quoter);
  const note = fix.note ? ` Note that ${fix.note}.` : '';
  return {
    severity: 'error',
    object: job.ref,
    path,
    value,
    brief: `Undecodable: ${briefName(subject, path)} is ${quoter.value(value, 24)}`,
    message: `${subject ? `${capitalise(subject)}: ` : ''}${fieldName(path)} ${describeDecodeError(fault, quoter)}.`,
    remedy: advice ? advice + note : `Replace it with ${describeType(type)}${describeRange(type)}.`,
    commands: [repairCommand(job, inventory, 'fix')],
    author: job.stored ? authorOf(job.raw, path) : undefined,
    source: job.origin?.position(path),
    fix,
  };
}
