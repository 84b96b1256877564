import { ref } from "../vue.js";
import { finish, post, runPath, send } from "../api.js";
import { attempt, tell } from "../notices.js";
import SheetForm from "../parts/sheet-form.js";
import { view } from "./view.js";

export default {
  ...view,
  components: { SheetForm },
  setup(props, { emit }) {
    const path = runPath(props.run.name);
    const chooser = ref(null);

    async function save(sheet) {
      const hole = await send("PATCH", `${path}/sheet`, { ...sheet, survey: undefined });
      // Only the diameter changes the picture itself. Everything else applies as the run is read.
      if (props.wall && hole.diameter_mm !== props.wall.diameter_mm && props.run.state !== "open") {
        tell("Saved. The wall is being rebuilt for the new diameter.");
        await finish(await post(`${path}/process`));
      }
      tell("The job sheet is corrected.");
      emit("changed");
    }

    async function upload() {
      const [file] = chooser.value.files;
      if (file && (await attempt(() => send("PUT", `${path}/survey`, file))))
        tell("The survey now gives the hole's path.");
      chooser.value.value = "";
      emit("changed");
    }
    return { save, chooser, upload };
  },
  template: `
    <div class="page">
      <section class="card">
        <h2>Correct the job sheet</h2>
        <p class="hint">Depths and directions follow at once. Reviewed picks stay on their fractures.</p>
        <SheetForm :hole="run.hole" :save="save" save-label="Save the corrections" correcting />
      </section>
      <section class="card">
        <h2>Deviation survey</h2>
        <p>{{ run.hole.survey ? "A survey gives" : "The probe's own sensors give" }} the hole's path.</p>
        <input ref="chooser" type="file" hidden @change="upload">
        <button @click="chooser.click()">
          <Icon name="upload_file" />Load a table of depth, inclination and azimuth
        </button>
      </section>
    </div>`,
};
