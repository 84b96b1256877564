import { ref } from "../vue.js";
import { choose, growth, pair, run, save, show } from "./work.js";

const TABLES = ["a_n.csv", "rates.csv", "paris.csv"];
const COLUMNS = { cycles_column: "Cycles heading", length_column: "Length heading", specimen_column: "Specimen heading" };

export default {
  setup() {
    async function workOut() {
      const { low, high, ...options } = growth.options;
      for (const name of [...Object.keys(COLUMNS), "length_unit"]) options[name] ||= null;
      const done = await run(growth, "growth", { ...options, fit_range: pair(low, high, "the fit's range") });
      if (done) await show(growth, ["a_n.png", "rates.png"]);
    }
    return { job: growth, chooser: ref(null), choose, workOut, save, TABLES, COLUMNS };
  },
  template: `
    <form class="card" @submit.prevent>
      <h2>Growth rates</h2>
      <input ref="chooser" type="file" hidden aria-label="Table of lengths" @change="choose(job, $event.target.files)">
      <button type="button" @click="chooser.click()">
        <Icon name="upload_file" />{{ job.files[0]?.name ?? "Choose a table of cycles and lengths" }}
      </button>
      <details>
        <summary>C(T) specimen, for ΔK</summary>
        <div class="fields">
          <NumberField v-model="job.options.width_mm" label="Width W" unit="mm" />
          <NumberField v-model="job.options.thickness_mm" label="Thickness B" unit="mm" />
          <NumberField v-model="job.options.max_load_kn" label="Highest load" unit="kN" />
          <NumberField v-model="job.options.ratio" label="Load ratio R" signed />
          <NumberField v-model="job.options.offset_mm" label="Load line to notch tip" unit="mm" signed />
          <NumberField v-model="job.options.yield_mpa" label="Yield strength" unit="MPa" />
          <NumberField v-model="job.options.low" label="Fit from ΔK" unit="MPa√m" />
          <NumberField v-model="job.options.high" label="Fit to ΔK" unit="MPa√m" />
        </div>
      </details>
      <details>
        <summary>Headings and units</summary>
        <div class="fields">
          <label v-for="(label, name) in COLUMNS" class="entry">{{ label }}<input v-model.trim="job.options[name]"></label>
          <NumberField v-model="job.options.cycles_unit" label="Cycles in one unit" />
          <label class="entry">Length unit
            <select v-model="job.options.length_unit"><option></option><option>mm</option><option>in</option><option>m</option></select>
          </label>
        </div>
      </details>
      <ActionButton type="submit" class="primary" :disabled="!job.files.length" :action="workOut">Work out rates</ActionButton>
      <template v-if="job.task">
        <p v-for="line in job.task.result.summary">{{ line }}</p>
        <img v-for="url in job.pictures" :src="url" alt="A plot of the crack's growth">
        <div class="row">
          <ActionButton v-for="name in TABLES" :action="() => save(job.task, name)">{{ name }}</ActionButton>
        </div>
      </template>
    </form>`,
};
