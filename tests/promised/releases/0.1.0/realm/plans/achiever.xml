<!-- An achiever grows stronger: by potions, by finds, and by killing monsters. -->
<plan version="1">
  <goal name="live">
    <behaviour when="hurt has-food" urgent="true"><act name="eat"/></behaviour>
    <behaviour when="attacked" urgent="true"><subgoal name="survive"/></behaviour>
    <behaviour when="has-potion"><act name="drink"/></behaviour>
    <behaviour when="sees-item"><act name="gather" seconds="12"/></behaviour>
    <behaviour when="armed" while="!hurt"><act name="hunt"/></behaviour>
    <behaviour when="has-food" chance="0.3"><act name="eat"/><act name="fetch" seconds="15"/></behaviour>
    <behaviour chance="0.03"><act name="chat" seconds="4"/></behaviour>
    <behaviour><subgoal name="search"/></behaviour>
  </goal>

  <goal name="survive">
    <behaviour while="armed !hurt"><act name="defend"/></behaviour>
    <behaviour><act name="flee" seconds="5"/></behaviour>
  </goal>

  <goal name="search">
    <behaviour><act name="gather" seconds="12"/></behaviour>
    <behaviour chance="0.4"><act name="explore" seconds="8"/></behaviour>
    <behaviour><act name="wander" seconds="3"/></behaviour>
  </goal>
</plan>
