<!-- A killer arms itself and goes for other players, first of all the one who last killed it. -->
<plan version="1">
  <goal name="live">
    <behaviour when="hurt has-food" urgent="true"><act name="eat"/></behaviour>
    <behaviour when="!armed"><subgoal name="arm"/></behaviour>
    <behaviour when="attacked" urgent="true"><act name="defend"/></behaviour>
    <behaviour><subgoal name="kill"/><subgoal name="loot"/></behaviour>
    <behaviour while="!sees-player"><act name="explore" seconds="15"/></behaviour>
    <behaviour><act name="wander" seconds="3"/></behaviour>
  </goal>

  <goal name="arm">
    <behaviour><act name="gather" seconds="12"/></behaviour>
    <behaviour when="recalls-item" chance="0.5"><act name="fetch" seconds="20"/></behaviour>
  </goal>

  <goal name="kill">
    <behaviour when="sees-foe"><act name="avenge"/></behaviour>
    <behaviour><act name="attack"/></behaviour>
  </goal>

  <goal name="loot">
    <behaviour when="has-potion"><act name="drink"/></behaviour>
    <behaviour chance="0.5"><act name="gather" seconds="6"/></behaviour>
    <behaviour><act name="wander" seconds="2"/></behaviour>
  </goal>
</plan>
