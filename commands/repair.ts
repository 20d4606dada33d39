import * as Flags from '@oclif/core/flags';
import { jobsArg, MljobCommand } from '../src/cli/command.ts';
import { connectionFlags, manifestFlag, probeFlag, secretsFlag, selectionFlags } from '../src/cli/flags.ts';
import { openRepairScreen } from '../src/cli/flows/repair-screen.ts';

export default class Repair extends MljobCommand {
  static override id = 'repair';
  static override summary = 'Go from finding to fix on an interactive screen';
  static override usage = '[JOB...]';
  static override description = [
    'Open an interactive screen that lists problems by impact, explains them, and fixes them. The screen stays current as the cluster changes.',
    "It shows each job's findings, timeline and logs, and who holds the GPUs of each queue and node. It runs the plans of fix, suspend, resume, resubmit, quarantine, restore, delete, adopt and undo. Press ? for the keys.",
    'Keys that were pasted or typed ahead never confirm a change. The log tab has the last 1,000 lines, or 5,000 of a log that a finding quotes, and merges at most 32 logs. Copying uses OSC 52, for which tmux needs `set -g set-clipboard on`. The cluster is diagnosed again on every change and every 15 seconds; with thousands of jobs, narrow the screen with -n or --kind.',
  ].join('\n\n');
  static override examples = [
    { description: 'Look at every namespace', command: '-A' },
    { description: 'Look, with no way to change anything', command: '--read-only' },
  ];
  static override args = jobsArg;
  static override flags = {
    ...selectionFlags,
    ...manifestFlag,
    'read-only': Flags.boolean({ description: 'Turn off every action, and imply --no-probe' }),
    ...probeFlag,
    ...secretsFlag,
    ...connectionFlags,
  };

  async run(): Promise<number> {
    const invocation = await this.invocation(Repair);
    return openRepairScreen(invocation, invocation.flags['read-only']);
  }
}
