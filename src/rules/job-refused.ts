import { type JobRefusal, refusalsOf, submissionOf, submissionRequests } from '../analysis/submission/job-dry-run.ts';
import { isFilledIn } from '../analysis/submission/unfilled.ts';
import { listed } from '../base/text/phrases.ts';
import { Quoter } from '../base/text/quoter.ts';
import type { Skipped } from '../inventory/evidence.ts';
import type { Context, Inventory } from '../inventory/inventory.ts';
import type { Job } from '../inventory/job.ts';
import { objectWord } from '../inventory/selection.ts';
import { submittedJobs } from '../inventory/submitted.ts';
import { describeRef, refOf } from '../kube/metadata.ts';
import { resourceId } from '../kube/resources.ts';
import type { Report, Rule } from './engine/rule.ts';
import { kubectlCommand } from './report/commands.ts';
import { inJob } from './report/placing.ts';

export const jobRefused: Rule = {
  id: 'job-refused',
  category: 'invalid',
  summary: 'A manifest that the API server would not accept.',
  explanation: [
    'With --against-cluster, each job is sent as a server dry-run, which stores nothing. That applies the installed CRD with its CEL rules, admission policies and webhooks. A namespace or a kind that does not exist is an error, unless the same input creates it.',
    'A job of the same name is a warning. The manifest is then judged as a new job beside that one.',
    'Dry-runs see the cluster without the files. None can be made in a namespace, or of a CRD, that the files create, and a LimitRange in the files is not applied. A manifest with placeholders gets none.',
  ],
  yieldsTo: [
    'undecodable-value',
    'schema-violation',
    'unknown-field',
    'invalid-job',
    'invalid-template',
    'invalid-image',
  ],

  needs: submissionRequests,

  check: (context) =>
    submittedJobs(context.inventory).flatMap((job) =>
      refusalsOf(job, context).flatMap((refusal) => reportOf(job, refusal, context.inventory) ?? []),
    ),

  gaps: (context) => submittedJobs(context.inventory).flatMap((job) => gapsOf(job, context)),
};

function gapsOf(job: Job, context: Context): Skipped[] {
  const what = `a dry-run of ${describeRef(job.ref)}`;
  if (context.evidence.answer(submissionOf(job)).state === 'unasked')
    return [
      {
        what: `${what} and of its pods`,
        reason: isFilledIn(job) ? '--no-probe is set' : 'the manifest has placeholders',
      },
    ];
  return refusalsOf(job, context).flatMap((refusal) =>
    refusal.type === 'awaits-input'
      ? {
          what,
          reason: `admission needs ${describeRef(refOf(refusal.object))}, which does not exist until the files are applied`,
        }
      : [],
  );
}

function reportOf(job: Job, refusal: JobRefusal, inventory: Inventory): Report | undefined {
  const quoter = new Quoter(inventory.query.reader, [job.raw]);
  const { namespace, apiVersion, kind } = job.ref;
  const error = { severity: 'error', standsAlone: true } as const;
  switch (refusal.type) {
    case 'awaits-input':
      return undefined;
    case 'name-taken':
      return {
        ...{ ...inJob(job, ['metadata', 'name']), severity: 'warning', standsAlone: true },
        brief: 'The name is taken',
        message: `${describeRef(job.ref)} exists already. \`kubectl create\` would fail, and \`kubectl apply\` would edit that job and start no new one.`,
        remedy: 'Give the job another name, or delete the old one first.',
        commands: [kubectlCommand(inventory, namespace, 'get', objectWord(job.ref))],
      };
    case 'no-namespace':
      return {
        ...{ ...inJob(job, ['metadata', 'namespace']), ...error },
        brief: 'No such namespace',
        message: `There is no namespace ${namespace ?? ''}.`,
        remedy: 'Create the namespace, or fix the name.',
        explains: ['missing-reference', 'queued'],
        mergeKey: `namespace ${namespace ?? ''}`,
      };
    case 'not-served':
      return {
        ...{ ...inJob(job, ['apiVersion']), ...error },
        brief: `The cluster has no ${kind} of ${apiVersion}`,
        message: `This cluster does not serve ${kind} of ${apiVersion}.`,
        remedy:
          refusal.versions.length > 0
            ? `Write the job for ${listed(refusal.versions, 5, 'or')}, which it serves.`
            : `Check the context, or have an admin install the operator and its CRD, ${resourceId(job.kind)}.`,
        mergeKey: `${apiVersion} ${kind}`,
      };
    case 'webhook-down':
      return {
        ...{ ...inJob(job), ...error },
        brief: 'A webhook is down',
        message: `The job cannot be created, as the admission webhook ${refusal.webhook.name} is down: ${quoter.sentence(refusal.webhook.why, 300)}`,
        remedy: 'Have an admin bring the webhook back, or remove it.',
        mergeKey: refusal.webhook.name,
      };
    case 'refused':
      return {
        ...{ ...inJob(job, refusal.path), ...error, standsAlone: !refusal.mayBeSymptom },
        brief: 'Rejected by the API server',
        message: `The API server would reject the job: ${quoter.sentence(refusal.message, 900)}`,
        evidence: ['A server dry-run of the job is rejected.'],
        remedy: 'Change what the error names.',
      };
  }
}
