import * as Flags from '@oclif/core/flags';
import { MljobCommand } from '../src/cli/command.ts';
import { connectionFlags, secretsFlag } from '../src/cli/flags.ts';
import { runHistory } from '../src/cli/flows/history.ts';

export default class ShowHistory extends MljobCommand {
  static override id = 'history';
  static override summary = 'List the changes made from this machine';
  static override usage = '';
  static override description = [
    'List the changes that were made from this machine, to any cluster or file, newest first. It contacts nothing.',
    'Entries are never pruned, and hold whatever the job did, plain env values included. Delete the files that you no longer need.',
  ].join('\n\n');
  static override examples = [
    { description: 'List the changes', command: '' },
    { description: 'See the fields that they changed', command: '-o yaml' },
  ];
  static override args = {};
  static override flags = {
    namespace: Flags.string({ char: 'n', description: 'Only changes in this namespace' }),
    'all-namespaces': Flags.boolean({ char: 'A', hidden: true }),
    output: Flags.option({ char: 'o', options: ['json', 'yaml'] as const, description: 'The format' })(),
    ...secretsFlag,
    ...connectionFlags,
  };

  async run(): Promise<number> {
    return runHistory(await this.invocation(ShowHistory));
  }
}
