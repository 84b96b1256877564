// All the holes in 3D: their axes and names, a disc for each fracture, and a line for each confirmed link.
import { onMounted, onUnmounted, ref, watch } from "../vue.js";
import { get } from "../api.js";
import { attempt } from "../notices.js";
import { label, northArrow } from "../scene/hole-model.js";
import { Stage } from "../scene/stage.js";
import { THREE } from "../three.js";

const DISCS_ACROSS_SITE = 45;
const FEW_DISCS = 300; // more are drawn smaller and plainer, or they would hide the holes behind them
const LEAST_SHRINK = 0.25;
const DISC_SIDES = { few: 16, many: 6 };
const AXIS_COLOUR = "#101b27";
const LINK_COLOUR = "#0f9d58";
const UP = new THREE.Vector3(0, 0, 1);

const point = (values) => new THREE.Vector3().fromArray(values);

function discs({ position_m, pole, colour }, radius_m, sides) {
  const face = new THREE.MeshLambertMaterial({ side: THREE.DoubleSide });
  const mesh = new THREE.InstancedMesh(new THREE.CircleGeometry(radius_m, sides), face, pole.length);
  const disc = new THREE.Object3D();
  pole.forEach((normal, index) => {
    disc.position.fromArray(position_m[index]);
    disc.quaternion.setFromUnitVectors(UP, point(normal).normalize());
    disc.updateMatrix();
    mesh.setMatrixAt(index, disc.matrix);
    mesh.setColorAt(index, new THREE.Color(colour[index]));
  });
  return mesh;
}

function line(points, color) {
  const geometry = new THREE.BufferGeometry().setFromPoints(points.map(point));
  return new THREE.Line(geometry, new THREE.LineBasicMaterial({ color }));
}

function linkLines(holes, links) {
  const place = ({ hole_id, id }) => {
    const { planes } = holes.find((hole) => hole.id === hole_id);
    return planes.position_m[planes.id.indexOf(id)];
  };
  return links.map((link) => line(link.ends.map(place), LINK_COLOUR));
}

function buildSite(holes) {
  const bounds = new THREE.Box3().setFromPoints(holes.flatMap((hole) => hole.axis_m.map(point)));
  const radius_m = bounds.getSize(new THREE.Vector3()).length() / DISCS_ACROSS_SITE;
  const count = holes.reduce((sum, { planes }) => sum + planes.id.length, 0);
  const shrink = THREE.MathUtils.clamp(Math.sqrt(FEW_DISCS / count), LEAST_SHRINK, 1);
  const sides = shrink > LEAST_SHRINK ? DISC_SIDES.few : DISC_SIDES.many;
  const model = new THREE.Group();
  for (const { id, axis_m, planes } of holes) {
    model.add(line(axis_m, AXIS_COLOUR), label(id, point(axis_m[0]).addScaledVector(UP, radius_m), "hole-name"));
    if (planes.id.length) model.add(discs(planes, shrink * radius_m, sides));
  }
  return model.add(northArrow(new THREE.Vector3(bounds.max.x + 4 * radius_m, bounds.min.y, bounds.min.z), radius_m));
}

export default {
  props: ["site", "query"],
  setup(props) {
    const element = ref(null);
    let stage;
    async function show() {
      const { site } = props;
      if (!site.holes.length) return;
      stage ??= new Stage(element.value);
      stage.show(buildSite(site.holes));
      const { links } = await get(`/site/links?status=confirmed&${props.query}`);
      if (links.length && site === props.site) stage?.add(linkLines(site.holes, links));
    }
    onMounted(() => attempt(show));
    watch(
      () => props.site,
      () => attempt(show),
    );
    onUnmounted(() => {
      stage?.dispose();
      stage = null;
    });
    return { element };
  },
  template: `
    <div class="hole site-scene">
      <div ref="element" class="stage"></div>
      <p class="stage-caption">
        Each disc is a fracture, in its set's colour. Its size is only a symbol. Green lines are confirmed links.
        Zoom in for names that have no room.
      </p>
    </div>`,
};
