import { ref, watch } from "../vue.js";
import { attempt } from "../notices.js";

const KINDS = {
  fracture: "Fracture",
  open: "Open",
  "partly-open": "Partly open",
  filled: "Filled",
  "broken-zone": "Broken zone",
  vein: "Vein",
  bedding: "Bedding",
  induced: "Induced",
};

/** The chosen plane or crack. `decide` records a decision on it; `judge` also moves on to the next. */
export default {
  props: { pick: Object, decide: Function, judge: Function },
  setup(props) {
    const note = ref(props.pick.note);
    watch(
      () => props.pick.note,
      (saved) => (note.value = saved),
    );
    // Retyping or annotating a rejected pick leaves it rejected.
    const amend = (change) =>
      attempt(() => props.decide({ status: props.pick.status === "rejected" ? "rejected" : "accepted", ...change }));
    return { KINDS, note, amend };
  },
  template: `
    <div class="pick">
      <p v-if="pick.branches" class="pick-title">
        <b>{{ fixed(pick.length_mm, 0) }} mm crack</b>
        <span>{{ interval(pick.top_m, pick.bottom_m) }} · {{ fixed(pick.width_mm, 1) }} mm wide</span>
        <span class="state" :class="pick.status">{{ pick.status }}</span>
      </p>
      <p v-else class="pick-title">
        <b>{{ dipAndDirection(pick) }}</b>
        <span>{{ fixed(pick.depth_m, 3) }} m
          <template v-if="pick.aperture_mm"> · {{ fixed(pick.aperture_mm, 1) }} mm open</template>
          <template v-if="pick.set"> · {{ pick.set }}</template></span>
        <span class="state" :class="pick.status">{{ pick.status }}</span>
      </p>
      <div class="row">
        <ActionButton icon="close" :action="() => judge('rejected')">Reject</ActionButton>
        <ActionButton class="primary" icon="check" :action="() => judge('accepted')">Accept</ActionButton>
      </div>
      <div class="row">
        <select aria-label="Type" :value="pick.kind" @change="amend({ kind: $event.target.value })">
          <option v-for="(label, kind) in KINDS" :value="kind">{{ label }}</option>
        </select>
        <input v-model="note" aria-label="Note" placeholder="Note" maxlength="1000" @change="amend({ note })">
      </div>
    </div>`,
};
