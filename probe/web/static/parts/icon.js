/** A Material icon by name. */
export default {
  props: ["name"],
  template: `<span class="material-icons" aria-hidden="true" :data-icon="name"></span>`,
};
