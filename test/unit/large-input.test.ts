import { truncateSync } from 'node:fs';
import { applyPatch, formatPatch } from 'diff';
import fc from 'fast-check';
import { Lexer, stringify } from 'yaml';
import { DENSE } from '../../scripts/bench/dense.ts';
import { faultsInOneJob, halfBroken, manyDocuments } from '../../scripts/bench/shaped-files.ts';
import { caseObjects } from '../../scripts/harness/fixtures.ts';
import { mljob, mljobJson, scratchDirectory } from '../../scripts/harness/run.ts';
import { JsonOutline } from '../../src/base/json/outline.ts';
import { asUtf8 } from '../../src/base/text/encoding.ts';
import { parseYaml } from '../../src/base/yaml/documents.ts';
import { Allowance } from '../../src/base/yaml/limits.ts';
import { STREAMED_FROM_BYTES } from '../../src/files/bytes.ts';
import { DumpFile } from '../../src/files/dump-file.ts';
import { SourceFile } from '../../src/files/source-file.ts';
import { findingsJson } from '../../src/output/findings-json.ts';
import { hunksBetween } from '../../src/output/hunks.ts';
import { editedFile } from '../../src/repair/edit-text.ts';
import { findingsOf } from '../support/analyse.ts';

const scratch = scratchDirectory();
afterAll(scratch.remove);

const [JOB] = caseObjects('mpijob-env-bool');
const PADDING = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'x' },
  data: { a: 'é'.repeat(STREAMED_FROM_BYTES / 2) },
};
const listOf = (items) => ({ apiVersion: 'v1', items, kind: 'List' });
const lineOf = (text, word) => text.slice(0, text.indexOf(word)).split('\n').length;

function* chunksOf(bytes, size) {
  for (let start = 0; start < bytes.length; start += size) yield bytes.subarray(start, start + size);
}
const streamed = (text, size) => new DumpFile('dump').read(chunksOf(Buffer.from(text), size));

describe('a streamed dump', () => {
  test('has the objects and lines of one that is read whole, wherever its chunks end', async () => {
    const text = fc.string({ unit: fc.constantFrom('"', '\\', '{', ']', ',', '\n', ' ', 'é', '"items":[') });
    const item = fc.record({
      items: fc.array(text),
      data: fc.dictionary(text, fc.array(text)),
      kind: fc.constant('A'),
    });
    const shapes = [
      listOf,
      (items) => items,
      (items) => ({ items: items.map(({ data }) => ({ data })), kind: 'AList' }),
    ];
    const layout = [fc.constantFrom(...shapes), fc.nat(9), fc.integer({ min: 1, max: 50 })];
    await fc.assert(
      fc.asyncProperty(fc.array(item), ...layout, async (items, shape, indent, size) => {
        const json = `${JSON.stringify(shape(items), null, indent)}\n`.repeat(2);
        const view = ({ objects }) => objects.map((one) => [one.value, one.position([]), one.position(['data'])]);
        expect(view(await streamed(json, size))).toEqual(view(new SourceFile('dump', json)));
      }),
    );
  });

  test('keeps large integers', async () => {
    const { objects } = await streamed('{"items":[{"kind":"A","n":9007199254740993}]}', 7);
    expect(objects[0].value.n).toBe(9007199254740993n);
  });

  test.each(['utf-8', 'utf-16le'])('may be %s with a byte order mark', async (encoding) => {
    const bytes = Buffer.from('\ufeff{"items":[{"kind":"é😀"}]}', encoding);
    expect((await new DumpFile('dump').read(asUtf8(chunksOf(bytes, 3)))).objects[0].value.kind).toBe('é😀');
  });

  test.each([
    ['{"items":[\n{"kind":"A"},\n{"kind":', 3, /ends too early/],
    ['{"items":[\n{"kind":"A"},\n{"secret":hunter2}]}', 3, /^the object that starts here is not valid JSON$/],
    ['{"items":[\n{"kind":"A"}\n{"kind":"A"}]}', 1, /not valid JSON/],
    [`{"items":[\n${'['.repeat(200)}`, 2, /nested more than 200/],
  ])('is refused at its fault: %j', async (text, line, message) => {
    await expect(streamed(text, 5)).rejects.toMatchObject({ line, message: expect.stringMatching(message) });
  });

  test('gives findings a file and a line, from a file and from standard input', async () => {
    const input = JSON.stringify(listOf([PADDING, JOB]), null, 4);
    const [file, line] = [scratch.write('dump.json', input), lineOf(input, '"value": true')];
    expect((await mljobJson(['doctor', '-f', file])).findings).toMatchObject([{ source: { file, line } }]);
    expect((await mljobJson(['doctor', '-f', '-'], { input })).findings).toMatchObject([{ source: { line } }]);
  });

  test('is not YAML, which is refused past 64 MiB with the way out', async () => {
    const file = scratch.write('dump.yaml', 'apiVersion: v1\nitems:\n');
    truncateSync(file, 2 ** 27);
    expect((await mljob(['doctor', '-f', file])).stderr).toMatch(/64 MiB; for a larger dump use `kubectl get -o json`/);
  });
});

test('an outline finds the last of two keys, escaped keys and the nearest ancestor', () => {
  const text = '{"a":1,"\\u0061":[{},{"b":1.10}]}';
  const outline = new JsonOutline(text);
  expect(outline.find(['a', 1, 'b'])).toEqual({ offset: text.indexOf('"b"'), literal: '1.10' });
  expect(outline.find(['a', 0, 'c'])).toEqual({ offset: text.indexOf('{}') });
  expect(outline.hasUniqueKeys).toBe(false);
});

test('a large YAML List may indent its items', () => {
  const text = stringify(listOf([{ ...PADDING, data: { a: 'x'.repeat(2 ** 18) } }, JOB]));
  const [first, second] = new SourceFile('dump', text).objects;
  expect(second.span).not.toBe(first.span);
  expect([second.value, second.position(['kind']).line]).toEqual([JOB, lineOf(text, 'kind: MPIJob')]);
});

test.each([
  ['blank lines', 2e5, /100,000 YAML tokens/],
  ['flow list', 6.1e6, /3,000,000 values/],
  ['tiny documents', 6e5, /50,000 documents/],
  ['YAML items', 2e6, /200,000 objects/],
  ['JSON list', 2e6, /250,000 values/],
  ['JSON items', 3e6, /200,000 objects/],
])('a dense file is refused: %s', (shape, bytes, reason) => {
  expect(new SourceFile('dense', DENSE[shape](bytes))).toMatchObject({
    objects: [],
    problems: [{ reason: expect.stringMatching(reason) }],
  });
});

test('what aliases expand to counts against the whole file', () => {
  const allowance = new Allowance();
  allowance.spend({ values: 2_999_995 }, 0);
  const read = () => parseYaml('a: &a [1, 2]\nb: *a', { allowance });
  expect(read()).toEqual({ a: [1, 2], b: [1, 2] });
  expect(read).toThrow(/3,000,000 values/);
});

describe('affected', () => {
  const affecting = (length) => ({ affected: Array.from({ length }, () => ({})) });
  const cut = (...lengths) =>
    findingsJson(lengths.map(affecting)).map((one) => [one.affected.length, one.affectedCount]);

  test('is whole up to 100,000 entries in all, and past that the longest lists are cut and counted', () => {
    expect(cut(99_990, 10)).toEqual([
      [99_990, undefined],
      [10, undefined],
    ]);
    expect(cut(60_000, 10, 70_000)).toEqual([
      [49_995, 60_000],
      [10, undefined],
      [49_995, 70_000],
    ]);
  });

  test('explains every job that the blockers share', async () => {
    const findings = await findingsOf(JSON.parse(halfBroken(20)).items);
    expect(findings.map(({ rule, affected }) => [rule, affected.length])).toEqual(
      Array(10).fill(['undecodable-value', 10]),
    );
  });
});

describe('editing', () => {
  const ENV = ['spec', 'tfReplicaSpecs', 'Worker', 'template', 'spec', 'containers', 0, 'env'];
  const quoting = ({ value }) => [
    value,
    value.spec.tfReplicaSpecs.Worker.template.spec.containers[0].env.map((entry, index) => ({
      path: [...ENV, index, 'value'],
      value: String(entry.value),
    })),
  ];

  test.each([
    ['many documents', manyDocuments(50)],
    ['many values of one job', faultsInOneJob(50)],
  ])('%s parses no text more than a few times', (_, text) => {
    const file = new SourceFile('jobs', text);
    let lexed = 0;
    const { lex } = Lexer.prototype;
    Lexer.prototype.lex = function (source) {
      lexed += source.length;
      return lex.call(this, source);
    };
    try {
      const edited = editedFile(file, new Map(file.objects.map(quoting)));
      expect(edited.text).toBe(text.replace(/(?<=value: |"value":)(true|\d+)/g, '"$1"'));
    } finally {
      Lexer.prototype.lex = lex;
    }
    expect(lexed / text.length).toBeGreaterThan(1);
    expect(lexed / text.length).toBeLessThan(4);
  });

  test('gives hunks that turn the old text into the new, however long it is', () => {
    const change = fc.tuple(fc.nat(1200), fc.nat(3), fc.constantFrom(0, 1, 2, 450));
    fc.assert(
      fc.property(fc.array(change, { maxLength: 6 }), fc.nat(3), fc.boolean(), (changes, context, isEnded) => {
        const lines = Array.from({ length: 1200 }, (_, index) => `line ${index % 17}`);
        const before = `${lines.join('\n')}\n`;
        for (const [at, removed, added] of changes) lines.splice(at, removed, ...Array(added).fill('new'));
        const after = lines.join('\n') + (isEnded ? '\n' : '');
        const hunks = hunksBetween(before, after)(context);
        expect(applyPatch(before, formatPatch({ oldFileName: 'a', newFileName: 'a', hunks }))).toBe(after);
      }),
      { numRuns: 15 },
    );
  });
});
