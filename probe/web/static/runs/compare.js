// An earlier run and this one, side by side and moving together.
import { computed, ref, shallowRef, watch } from "../vue.js";
import { finish, get, post, runPath } from "../api.js";
import { interval } from "../format.js";
import { attempt } from "../notices.js";
import DepthTools from "../wall/depth-tools.js";
import WallView from "../wall/view.js";
import { view } from "./view.js";

const FINDINGS = { new_fractures: "New", longer: "Longer", wider: "Wider", log_again: "Log again" };

export default {
  ...view,
  components: { DepthTools, WallView },
  setup({ run, wall }) {
    const others = shallowRef(null);
    const chosen = ref(null);
    const before = shallowRef(null);
    const result = shallowRef(null);
    const [leader, leaderView] = [shallowRef(null), shallowRef(null)];
    const maps = {};
    let following = false;

    attempt(async () => {
      others.value = (await get("/runs")).filter((other) => other.state === "finished" && other.name !== run.name);
      chosen.value = (others.value.find((other) => other.hole.id === run.hole.id) ?? others.value[0])?.name;
    });
    watch(chosen, (name) =>
      attempt(async () => {
        before.value = result.value = maps.before = maps.after = leader.value = null;
        const theirs = await get(`${runPath(name)}/wall`);
        if (theirs && name === chosen.value) before.value = { name, wall: theirs };
      }),
    );

    const offset_m = computed(() => result.value?.depth_offset_m ?? 0);

    function keepTogether(moved) {
      const [from, to] = moved === "before" ? [maps.before, maps.after] : [maps.after, maps.before];
      if (following || !from || !to) return;
      const sign = moved === "before" ? 1 : -1;
      const { lat, lng } = from.getCenter();
      const zoom = from.getZoom() + sign * Math.log2(before.value.wall.width_px / wall.width_px);
      following = true;
      to.showAt(lat + sign * offset_m.value, lng, zoom);
      following = false;
    }

    function take(side, map) {
      maps[side] = map;
      leader.value = maps.before;
      keepTogether("before");
    }

    async function compare() {
      const name = chosen.value;
      const task = await finish(await post(`${runPath(run.name)}/compare`, { before: name }));
      if (name === chosen.value) result.value = task.result;
      keepTogether("before");
    }

    const findings = computed(() =>
      Object.entries(FINDINGS).flatMap(([list, kind]) =>
        (result.value?.[list] ?? []).map((one) => ({
          ...one,
          kind,
          text: `${kind}: ${interval(one.top_m, one.bottom_m)}`,
        })),
      ),
    );
    const show = ({ top_m, bottom_m }) => maps.before.showAt((top_m + bottom_m) / 2);
    return {
      others,
      chosen,
      before,
      result,
      findings,
      offset_m,
      leader,
      leaderView,
      take,
      keepTogether,
      compare,
      show,
    };
  },
  template: `
    <p v-if="others?.length === 0" class="placeholder">
      There is no other run to compare with. Log a repeat section as a run of its own.
    </p>
    <div v-else-if="others" class="compare">
      <div class="row ends">
        <label class="entry">Before
          <select v-model="chosen"><option v-for="other in others">{{ other.name }}</option></select>
        </label>
        <ActionButton v-if="!result" class="primary" :action="compare">Find changes</ActionButton>
        <p v-else class="banner" :class="{ good: result.agree }" role="status">
          {{ [result.verdict, ...result.warnings].join(" ") }}
        </p>
      </div>
      <div v-if="findings.length" class="findings">
        <button v-for="one in findings" @click="show(one)">{{ one.text }}</button>
      </div>
      <div v-if="before" :key="before.name" class="pair">
        <WallView v-bind="before" @ready="take('before', $event)" @view="leaderView = $event; keepTogether('before')">
          <span class="wall-tag title">Before</span>
        </WallView>
        <WallView :name="run.name" :wall="wall"
                  @ready="take('after', $event)" @view="keepTogether('after')" v-slot="{ place }">
          <span class="wall-tag title">After</span>
          <div v-for="one in findings" class="wall-span"
               :style="{ top: place(one.top_m + offset_m).top,
                         bottom: 'calc(100% - ' + place(one.bottom_m + offset_m).top + ')' }">
          </div>
        </WallView>
      </div>
      <DepthTools v-if="leader && leaderView" :map="leader" :wall="before.wall" :view="leaderView" />
    </div>`,
};
