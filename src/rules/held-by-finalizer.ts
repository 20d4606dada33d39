import type { Inventory } from '../inventory/inventory.ts';
import type { Job } from '../inventory/job.ts';
import { presenceOf, presenceRequests, type Address } from '../inventory/lookup.ts';
import { GRACE_MS } from '../inventory/waiting.ts';
import { at, stringAt } from '../json/value.ts';
import { NAMESPACES } from '../kinds/resources.ts';
import { writersOf } from '../objects/managed-fields.ts';
import { finalizersOf, isTerminating, parseTime } from '../objects/metadata.ts';
import { capitaliseArticle, formatAge, truncate } from '../text/phrases.ts';
import { exampleJob } from './examples.ts';
import { repairCommand } from './fix-advice.ts';
import { inJob } from './placing.ts';
import type { Context, Report, Rule } from './rule.ts';

const COLLECTOR = 'the garbage collector';
const COMMON_FINALIZERS = new Map([
  ['orphan', [COLLECTOR, 'releases what the job owns; a webhook that refuses updates, or is down, stops that']],
  ['foregroundDeletion', [COLLECTOR, 'waits until all that the job owns is gone']],
  ['kueue.x-k8s.io/managed', ['Kueue', "releases the job's quota"]],
]);

export const heldByFinalizer: Rule = {
  id: 'held-by-finalizer',
  category: 'stuck',
  summary: 'A deleted job that a finalizer keeps.',
  explanation: [
    'A deleted job stays until every finalizer has been removed by the controller that put it there. The finding says whose the finalizer is and what it waits for. It is a note for the first five minutes, then a warning, and an error in a namespace that is itself being deleted, where no clean-up job can be created.',
    '`delete --remove-finalizers` lets the job go, and skips that clean-up.',
  ],
  example: exampleJob({
    metadata: 'deletionTimestamp: "2025-03-04T09:00:00Z"\nfinalizers: [example.com/archive-logs]',
  }),

  needs: (context) =>
    presenceRequests(held(context.inventory).map(namespaceAddress), context).map((request) => ({
      ...request,
      optional: true,
    })),

  check: (context) =>
    held(context.inventory).flatMap((job) =>
      finalizersOf(job.raw).map((finalizer, index) => describe(job, finalizer, index, context)),
    ),
};

const held = ({ selected }: Inventory): Job[] => selected.filter((job) => job.stored && isTerminating(job.raw));
const namespaceAddress = ({ ref }: Job): Address => ({ resource: NAMESPACES, name: ref.namespace ?? 'default' });

function purposeOf(job: Job, finalizer: string): string {
  const own = job.kind.profiles.flatMap(({ operator, finalizers }) => {
    const does = stringAt(finalizers, finalizer);
    return does ? [[operator, does]] : [];
  })[0];
  const [whose, does] = own ?? COMMON_FINALIZERS.get(finalizer) ?? [];
  if (whose && does) return `${capitaliseArticle(whose)} owns it, and ${does}.`;
  const key = `v:${JSON.stringify(finalizer)}`;
  const writer = writersOf(job.raw).find(({ fields }) => at(fields, 'f:metadata', 'f:finalizers', key));
  return writer ? `It was put there by ${writer.manager}.` : 'Nothing but its name tells whose it is.';
}

function describe(job: Job, finalizer: string, index: number, context: Context): Report {
  const { inventory } = context;
  const { now } = inventory.snapshot;
  const age = now - (parseTime(stringAt(job.raw, 'metadata', 'deletionTimestamp')) ?? now);
  const namespace = presenceOf(namespaceAddress(job), context);
  const isClosing = namespace.state === 'present' && isTerminating(namespace.value);
  const common = {
    ...inJob(job, ['metadata', 'finalizers', index]),
    value: finalizer,
    brief: `Held by finalizer ${truncate(finalizer, 40)}`,
    message: `The job was deleted ${formatAge(age)} ago, and the finalizer ${finalizer} still holds it. ${purposeOf(job, finalizer)}`,
  };
  if (age < GRACE_MS) return { ...common, severity: 'info', remedy: 'Wait. Clean-up often takes a minute or two.' };
  return {
    ...common,
    severity: isClosing ? 'error' : 'warning',
    evidence: isClosing
      ? ['The namespace is being deleted, so nothing can be created in it, and it waits for this job.']
      : [],
    remedy: `${isClosing ? 'Waiting will not help.' : 'Check that its controller is running.'} If the clean-up can be skipped or done by hand, remove the finalizer.`,
    commands: [repairCommand(job, inventory, 'delete', '--remove-finalizers')],
  };
}
