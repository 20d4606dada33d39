import { readdirSync, readFileSync } from 'node:fs';
import { COMMANDS } from '../../src/cli/catalogue.ts';
import { connectionFlags } from '../../src/cli/flags.ts';
import { flagRows, ownFlags } from '../../src/cli/help.ts';
import { RULES } from '../../src/rules/engine/registry.ts';
import { HELP } from '../../src/tui/bindings.ts';
import { runFromSource } from '../harness/from-source.ts';

const NOTICE = '<!-- Written by `npm run generate:docs`. Edit the source, not this page. -->';
const page = (title, blocks) => `${[`# ${title}`, NOTICE, ...blocks.flat(Infinity)].join('\n\n')}\n`;
const fenced = (language, text) => `\`\`\`${language}\n${text.trim()}\n\`\`\``;

function flagTable(flags) {
  const rows = flagRows(flags).map(
    ([usage, description]) => `| \`${usage.trim().replaceAll('|', '\\|')}\` | ${description} |`,
  );
  return rows.length === 0 ? [] : ['| Flag | Meaning |', '| --- | --- |', ...rows].join('\n');
}

const indexRow = ({ id, category, summary }) => `| [${id}](#${id}) | ${category} | ${summary} |`;

async function commandSection(load) {
  const { id: name, usage, description, examples, flags } = (await load()).default;
  const lines = examples.map(
    (example) => `# ${example.description}\n${`kubectl mljob ${name} ${example.command}`.trim()}`,
  );
  return [
    `## ${name}`,
    `\`${`kubectl mljob ${name} ${usage}`.trim()}\``,
    description,
    fenced('sh', lines.join('\n')),
    flagTable(ownFlags(flags)),
  ];
}

/** The page, with what the command that opens each `console` block prints now. One without -f needs a cluster. */
async function withCurrentOutput(path) {
  let text = readFileSync(path, 'utf8');
  for (const [block, line] of text.matchAll(/```console\n\$ kubectl mljob ([^\n]* -f [^\n]*)\n.*?```/gs)) {
    const { stdout } = await runFromSource(line.split(' '), { columns: 110, env: { NO_COLOR: '1' } });
    text = text.replace(block, () => fenced('console', `$ kubectl mljob ${line}\n${stdout}`));
  }
  return text;
}

/** The pages that come from the program itself, by path. */
export async function generatedDocs() {
  const written = readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));
  const commands = [];
  for (const entry of COMMANDS.values()) commands.push(await commandSection(entry));
  return {
    ...Object.fromEntries(await Promise.all(written.map(async (path) => [path, await withCurrentOutput(path)]))),
    'docs/commands.md': page('Commands', [
      '[Usage](usage.md) covers what they share.',
      commands,
      '## Keys of the repair screen',
      HELP.map(([title, hints]) => [
        `${title}:`,
        hints.map(([keys, meaning]) => `- \`${keys}\`: ${meaning}`).join('\n'),
      ]),
      '## Connection flags',
      flagTable(connectionFlags),
    ]),
    'docs/rules.md': page('Rules', [
      '`kubectl mljob explain RULE` prints the same text. Rule ids are stable, and the tests run every example.',
      ['| Rule | Category | Finds |', '| --- | --- | --- |', ...RULES.map(indexRow)].join('\n'),
      RULES.map(({ id, category, summary, explanation, example }) => [
        `## ${id}`,
        `Category \`${category}\`. ${summary}`,
        explanation,
        example ? fenced('yaml', example) : [],
      ]),
    ]),
  };
}
