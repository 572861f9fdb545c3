const assert = require("node:assert");
const test = require("node:test");
const { setTimeout: sleep } = require("node:timers/promises");

for (let i = 0; i < 200; i++) {
  test(`prices cart ${i}`, async () => {
    await sleep(15);
    assert.strictEqual(i === 120 ? 1299 : 1300, 1300);
  });
}
