import { ref } from "../vue.js";
import { attempt } from "../notices.js";
import { choose, growth, lengths, pair, resultFile, run, save, show } from "./work.js";

export default {
  setup() {
    const chooser = ref(null);
    const shown = ref(null);

    async function check(row) {
      await show(lengths, row.picture ? [row.picture] : []);
      shown.value = row;
    }

    async function measure() {
      const { x, y, ...options } = lengths.options;
      if (!(await run(lengths, "measure", { ...options, notch: pair(x, y, "the notch's tip") }))) return;
      const { rows } = lengths.task.result;
      await check(rows.findLast((row) => row.picture) ?? rows[0]);
      const counted = rows.filter((row) => row.cycles !== null && row.length_mm !== null);
      if (counted.length > 1) choose(growth, [await resultFile(lengths.task, "lengths.csv")]);
    }

    return { job: lengths, chooser, shown, choose, measure, save, check: (row) => attempt(() => check(row)) };
  },
  template: `
    <form class="card" @submit.prevent>
      <h2>Crack length</h2>
      <input ref="chooser" type="file" multiple hidden aria-label="Photographs" @change="choose(job, $event.target.files)">
      <button type="button" @click="chooser.click()">
        <Icon name="add_photo_alternate" />{{ job.files.length ? counted(job.files.length, "file") : "Choose photographs" }}
      </button>
      <p class="hint">Name each by its count, as in cycles_4000.jpg, or add a table of image and cycles.</p>
      <details>
        <summary>Scale and notch</summary>
        <p class="hint">Leave these empty to have the ruler and the notch found.</p>
        <div class="fields">
          <NumberField v-model="job.options.division_mm" label="Ruler division" unit="mm" />
          <NumberField v-model="job.options.mm_per_px" label="Or scale" unit="mm/px" />
          <NumberField v-model="job.options.x" label="Notch tip from left" unit="px" />
          <NumberField v-model="job.options.y" label="Notch tip from top" unit="px" />
          <NumberField v-model="job.options.axis_deg" label="Axis, clockwise from right" unit="°" signed />
        </div>
      </details>
      <ActionButton type="submit" class="primary" :disabled="!job.files.length" :action="measure">
        {{ job.sent === null ? "Measure" : "Sending " + (job.sent + 1) + " of " + job.files.length }}
      </ActionButton>
      <template v-if="job.task">
        <a v-for="url in job.pictures" :href="url" target="_blank"><img :src="url" alt="The measurement, marked"></a>
        <ul class="stack measured">
          <li v-for="row in job.task.result.rows">
            <button type="button" :aria-pressed="row.image === shown?.image" @click="check(row)">
              <span>{{ row.image }}</span><span>{{ row.length }}</span>
              <small v-if="row.note"><Icon name="warning" />{{ row.note }}</small>
            </button>
          </li>
        </ul>
        <ActionButton icon="download" :action="() => save(job.task, 'lengths.csv')">lengths.csv</ActionButton>
      </template>
    </form>`,
};
