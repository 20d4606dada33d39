#!/usr/bin/env node
process.argv.splice(2, 0, '__complete');
await import('../dist/main.js');
