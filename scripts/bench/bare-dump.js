// The least that any tool must do with a dump: parse each item, and keep nothing. It relies on kubectl's indentation.
import { createReadStream } from 'node:fs';

const [START, END] = ['\n        {', '\n        }'];
let [objects, rest] = [0, ''];
for await (const chunk of createReadStream(process.argv[2], { highWaterMark: 2 ** 20 })) {
  const text = rest + chunk.toString();
  let from = 0;
  for (let end = text.indexOf(END); end !== -1; end = text.indexOf(END, from)) {
    JSON.parse(text.slice(text.indexOf(START, from), (from = end + END.length)));
    objects++;
  }
  rest = text.slice(from);
}
console.log(objects);
