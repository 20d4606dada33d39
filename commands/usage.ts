import * as Flags from '@oclif/core/flags';
import { MljobCommand } from '../src/cli/command.ts';
import { connectionFlags, fileFlags, selectionFlags } from '../src/cli/flags.ts';
import { runUsage } from '../src/cli/flows/usage.ts';

export default class Usage extends MljobCommand {
  static override id = 'usage';
  static override summary = 'Show who holds the GPUs, and who waits for them';
  static override usage = '';
  static override description = [
    'Add up the GPUs that pods hold and that jobs wait for, by queue, namespace, node or label. Pods that belong to no job count too. By queue it shows quota, borrowing and lending for each flavor; by node, the free, unhealthy and cordoned GPUs.',
    '--waste ranks by GPU-hours what holds GPUs or quota and cannot be working, with a command for each.',
    'This is allocation, not measured utilisation. A ? stands for what could not be read.',
    'GPUs are held by pods that have a node and have not ended. They are waiting if a pod has no node, or a job that was not paused has no pods. MIG profiles, shared GPUs and DRA devices have a table of their own, and are in no sum. If you may not list pods everywhere, -A counts one namespace, and says so.',
    "By queue: QUOTA is Kueue's nominalQuota or Volcano's capability. USED is the queue's own count, and RESERVED adds jobs that wait for an admission check. LENT is unused quota that others have borrowed. AVAILABLE is what the queue could get without preemption.",
    'By node: OTHERS are held by pods outside your selection. FREE are idle on a node that takes pods, though a taint may reserve it. UNHEALTHY are in capacity and not in allocatable, or idle on a node that is not ready.',
    'Waste is listed after five minutes, with one of these reasons: partial-gang, dead-rank, stuck-pods, outlives-job, kept-by-sidecar, orphan, quota-without-pods. A pod that is only unready is taken to be working. GPU-hours count from the latest change to the pods, so a crash loop has wasted more than it shows.',
  ].join('\n\n');
  static override examples = [
    { description: 'See every queue, with its quota', command: '-A' },
    { description: 'Find free GPUs', command: '-A --by node' },
    { description: 'Add up by a label of the jobs', command: '-A --by label=team' },
    { description: 'See what could be freed', command: '-A --waste' },
  ];
  static override args = {};
  static override flags = {
    by: Flags.string({ helpValue: 'GROUP', description: 'queue (the default), namespace, node or label=KEY' }),
    waste: Flags.boolean({ description: 'List what holds GPUs or quota and cannot be working' }),
    ...selectionFlags,
    ...fileFlags,
    output: Flags.option({ char: 'o', options: ['json', 'yaml'] as const, description: 'The format' })(),
    ...connectionFlags,
  };

  async run(): Promise<number> {
    return runUsage(await this.invocation(Usage));
  }
}
